"""Sharing a server, making a study in the browser, and what every page owes its reader."""

import io
import re
import socket
import subprocess
import time

import openpyxl
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe

from benchmarks import browser as driver
from headscope import core
from headscope.core.serving import classroom

from .. import tiny
from ..conftest import ROOT
from ..pages.browsing import cell, environment, expect, settled, sign_in

DEEP_LINKS = [
    "",
    "Heads?paradigm=binding&more=method",
    "Heads?study=bert-paper&other=roberta-paper",
    "Clusters?k=20",
    "Clusters?view=inspect&k=7",
    "Clusters?view=place",
    "Pruning?off=8.8&view=curve",
    "Pruning?lesion=anaphor_agreement&dose=20",
    "Pruning?view=lesion",
    "Erasure?view=losses&erasers=inlp,alterrep",
    "Erasure?view=flipped&layer=10",
    "Studies?study=subjecthood",
    "Studies?view=heads",
    "Learn?step=shapley",
    "Learn?step=lesions",
    "Learn?step=glossary",
]
FITS = """() => {
  const main = document.querySelector("[data-testid='stMain']");
  const shown = [...main.querySelectorAll(".nsewdrag")].filter((plot) => !plot.closest(".st-key-unseen"));
  const plots = shown.map((plot) => plot.getBoundingClientRect().width);
  return main.scrollWidth <= main.clientWidth && plots.every((width) => width >= 150);
}"""
"""The page does not scroll sideways, and no plot is squeezed by its labels."""
OURS = "[class^='hs-'], [data-testid='stBidiComponentIsolated']"


@pytest.mark.parametrize(
    ("peer", "headers", "outside"),
    [
        (None, {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, False),
        (None, {"Host": "[::1]:8501", "Origin": "http://127.0.0.1:8501"}, False),
        ("192.0.2.7", {"Host": "localhost"}, True),
        (None, {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"}, True),
        (None, {"Host": "localhost", "Origin": "https://class.example"}, True),
        (None, {"Host": "localhost.example"}, True),
        (None, {"Host": "[broken"}, True),
    ],
)
def test_any_sign_of_another_machine_means_a_class(peer, headers, outside):
    assert classroom.came_from_outside(peer, headers) == outside


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_opens_from_a_deep_link_is_accessible_and_fits(tabs, offline, scheme):
    sign_in(tabs("about:blank"), offline).close()
    for link in DEEP_LINKS:
        page = tabs("about:blank")
        page.emulate_media(color_scheme=scheme)
        page.goto(f"{offline}/{link}")
        assert not settled(page).get_by_test_id("stToast").count(), link
        found = Axe().run(page, OURS).response["violations"]
        serious = [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ]
        assert not serious, link
        assert not page.get_by_test_id("stException").count(), link
        for width, height in ((1280, 720), (390, 844)):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function(FITS)
        page.close()


def test_a_malformed_link_falls_back_with_a_note(tabs, offline):
    for link in ("Erasure?erasers=inlp,,x&view=losses", "Learn?step=%00", "Studies?study=../bert", "Pruning?off=99.1"):
        expect(tabs(f"{offline}/{link}").get_by_test_id("stToast")).to_contain_text("does not apply here")


def test_from_a_spreadsheet_to_a_heatmap_and_a_live_prune(tabs, tiny_gpt2, home, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Week 3"],
        ["Fine", "Odd"],
        *core.pairs("starter", ["passive_1"])[["good", "bad"]].to_numpy().tolist(),
    ]:
        book.active.append(row)
    book.save(file := tmp_path / "Passives.xlsx")
    with driver.server(environment(home)) as address:
        page = sign_in(tabs("about:blank"), address)
        page.goto(f"{address}/Studies?view=heads")
        page.set_viewport_size({"width": 1280, "height": 1800})  # Scrolling closes an open list.
        page.locator("input[type=file]").set_input_files(file)
        expect(page.get_by_text("It is not clear which columns")).to_be_visible()
        for label, option in (
            ("Grammatical sentences", "Fine"),
            ("Ungrammatical sentences", "Odd"),
            ("The first row is", "a header"),
        ):
            settled(page).get_by_role("combobox", name=re.compile(f"(^|. ){label}")).click()
            page.get_by_role("option", name=option).click()
        expect(page.get_by_text("Understood: 14 pairs in 1 paradigm.")).to_be_visible()
        page.get_by_role("combobox", name="it must know the language").click()
        page.get_by_role("option", name="Another model").click()
        page.get_by_label("Its name on Hugging Face").fill(str(tiny_gpt2))
        page.keyboard.press("Enter")
        expect(page.locator(".hs-finding", has_text=f"{tiny_gpt2.name} reads from left")).to_contain_text(
            "expect the first"
        )
        page.get_by_label("Name of the study").fill("week3")
        page.keyboard.press("Enter")
        settled(page).get_by_role("button", name="Start").click()
        expect(page.get_by_text(re.compile("week3: (waiting|running)"))).to_be_visible()
    # The job outlives that server.
    with driver.server(environment(home)) as address:
        page = sign_in(tabs("about:blank"), address)
        expect(page.get_by_role("row", name=re.compile("week3.*complete"))).to_be_visible()
        page.goto(f"{address}/Studies?study=week3")
        page.get_by_role("link", name="Open in Heads").last.click()
        expect(page.locator(".st-key-figure-map .gtitle")).to_have_text("Passives")
        page.get_by_role("link", name="Pruning", exact=True).click()
        cell(page, "1.2").click()
        expect(page.get_by_text("Live, on Passives.xlsx: 1 head off")).to_be_visible()
        expect(page.locator(".hs-tiles")).to_contain_text(f"{core.prune('week3', heads='1.2')['margin_after'][0]:z.2f}")


def test_after_prepare_the_demos_links_need_no_network(tabs, blimp, home, cli):
    def statuses(*flags):
        return pd.read_csv(io.StringIO(cli("prepare", "--study", "gpt2", *flags)[1])).set_index("kind")["status"]

    assert statuses("--check").to_dict() == {"model": "ready", "corpus": "ready", "answers": "missing"}
    assert set(statuses()) == {"ready"}
    links = re.findall(r"http://localhost:8501/(Pruning[^)]*)", (ROOT / "docs/teaching.md").read_text(encoding="utf-8"))
    # Whatever asked for the network would connect here.
    with socket.create_server(("127.0.0.1", 0)) as trap:
        hub = f"http://127.0.0.1:{trap.getsockname()[1]}"
        with driver.server(environment(home, HF_ENDPOINT=hub, HEADSCOPE_MIRROR=hub)) as address:
            for link in links:
                expect(tabs(f"{address}/{link}").get_by_text("Live, on BLiMP")).to_be_visible()
            time.sleep(1)
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    assert len(links) >= 4


def test_with_no_network_prepare_lists_what_is_missing_with_sizes(no_blimp, tmp_path):
    variables = environment(tmp_path, HF_HOME=str(tmp_path), HF_ENDPOINT=tiny.closed_address())
    done = subprocess.run(
        [*driver.HEADSCOPE, "prepare", "--study", "roberta-paper"], env=variables, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[1:] == ["model,FacebookAI/roberta-base,499,missing", "corpus,blimp,29,missing"]
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
