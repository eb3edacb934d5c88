"""The dashboard in Chromium, from a real server."""

import io
import re
import zipfile
from urllib.parse import urlparse

import pandas as pd
import psutil
import pytest

from benchmarks import browser as driver
from headscope import core

from .browsing import cell, environment, expect, expect_result, parameter, settled, sign_in

PARADIGM = "anaphor_gender_agreement"
PAPER = "bert-paper"
PRUNING = f"Pruning?study={PAPER}&controls=0"
"""With no controls, which would take most of these tests' time."""
CLICKED = ["8.10", "8.1", "8.8", "11.4", "0.0", "3.5", "7.3", "9.4", "10.9", "6.7", "5.2", "2.3", "4.8", "11.11"]


def test_the_server_listens_on_loopback_only_however_it_is_started(offline):
    addresses = {
        connection.laddr.ip
        for child in psutil.Process().children()
        for connection in child.net_connections()
        if connection.status == psutil.CONN_LISTEN and connection.laddr.port == urlparse(offline).port
    }
    assert addresses == {"127.0.0.1"}


def test_home_leads_to_heads_where_a_click_chooses_a_head(tabs, offline):
    page = tabs(offline)
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    page.get_by_role("link", name="See which heads matter").click()
    # Home's map stands until this one replaces it, and Plotly then lays it out again.
    expect(page.locator(".st-key-figure-map .gtitle")).to_have_text("Anaphor gender agreement")
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    point = page.locator(".st-key-figure-map .scatterlayer .trace").first.locator(".point").nth(8 * 12 + 10)
    box = None
    while box != (box := point.bounding_box()):
        page.wait_for_timeout(700)
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(re.compile(r"Head 8\.10.*95% interval"))
    point.click(force=True)
    expect(page.get_by_text("Head 8.10 is in the top 10 of")).to_be_visible()
    assert (parameter(page, "head"), parameter(page, "study")) == ("8.10", "gpt2")


def test_a_figure_downloads_with_its_data(tabs, offline):
    page = tabs(f"{offline}/Heads?paradigm=wh_island")
    expect(page.locator(".st-key-figure-map .heatmaplayer image")).to_be_visible()
    files = {}
    for kind in ("CSV", "SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Save map as {kind}").click()
        files[kind] = download.value.path().read_bytes()
    stored = core.export("gpt2", "values").query("paradigm == 'wh_island'")["value"]
    assert pd.read_csv(io.BytesIO(files["CSV"]))["value"].tolist() == pytest.approx(stored.tolist(), rel=1e-5)
    assert b"Wh-island" in files["SVG"]
    assert files["PNG"].startswith(b"\x89PNG")


def test_the_picker_finds_paradigms_by_the_words_that_linguists_use(tabs, offline):
    page = settled(tabs(f"{offline}/Heads"))
    box = page.get_by_role("combobox", name="Paradigm or phenomenon")
    for query, found in [
        ("reflexives", "Anaphor"),
        ("subject verb agreement", "Subject-verb"),
        ("islands", "Wh-island"),
    ]:
        box.fill(query)
        expect(page.get_by_role("option", name=found).first).to_be_visible()
        expect(page.get_by_role("option", name="Ellipsis")).to_have_count(0)
    page.get_by_role("option", name="Wh-island").click()
    expect(page.locator(".st-key-figure-map .gtitle")).to_have_text("Wh-island")
    assert parameter(page, "paradigm") == "wh_island"
    page.go_back()
    expect(box).to_have_value("Anaphor gender agreement")


def test_an_arrow_key_held_on_the_slider_does_not_end_the_session(tabs, offline):
    page = settled(tabs(f"{offline}/Clusters?study={PAPER}&view=inspect&k=5"))
    page.get_by_role("slider").focus()
    for press in range(30):
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(230 if press % 3 else 30)  # The slider sends its value after a pause of 200 ms.
    page.wait_for_timeout(500)
    expect(settled(page).get_by_text("The clusters have changed")).to_be_visible()
    assert not page.get_by_role("dialog").count()
    assert parameter(page, "k") == "35"


def test_on_a_phone_the_result_stays_in_sight_and_a_step_starts_at_its_top(tabs, offline):
    page = tabs("about:blank")
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{offline}/Pruning")
    cell(page, "8.8").click()
    expect(page.locator(".hs-tiles")).to_be_in_viewport(ratio=1)
    page.goto(f"{offline}/Learn")
    settled(page).get_by_role("button", name="Next step").click()
    expect(page.get_by_text("Switching off one head can mislead")).to_be_in_viewport()
    expect(page.locator(".hs-brand")).to_be_in_viewport()


def test_a_cluster_opens_in_pruning_with_its_heads_off(tabs, offline):
    page = tabs(f"{offline}/Clusters?study={PAPER}&view=inspect&cluster=2")
    named = re.findall(r"\d+\.\d+", page.get_by_text("Diamonds mark").inner_text())
    page.get_by_role("link", name="Switch these heads off").click()
    expect(page.locator(".head[aria-pressed=true]")).to_have_count(len(named))
    expect(cell(page, named[0])).to_have_attribute("aria-pressed", "true")


def test_with_no_model_presets_show_recorded_results(tabs, offline):
    page = tabs(f"{offline}/Pruning")
    page.get_by_role("button", name="Top 10").first.click()
    expect(page.get_by_text("could not be downloaded")).to_be_visible()
    expect(page.get_by_text("Recorded earlier on BLiMP, not live")).to_be_visible()
    expect_result(page, core.export("gpt2", "curves").query("paradigm == @PARADIGM and heads == 10").iloc[0])


def test_a_link_names_its_study_and_back_still_leaves(tabs, offline):
    page = settled(tabs(f"{offline}/Learn"))
    page.get_by_role("link", name="Clusters", exact=True).click()
    expect(page).to_have_url(f"{offline}/Clusters?study=gpt2")
    page.get_by_text("Choose k").click()
    expect(page).to_have_url(re.compile("(?=.*view=k)(?=.*study=gpt2)"))
    for _ in range(2):
        settled(page).go_back()
    expect(page).to_have_url(f"{offline}/Learn")


def test_a_lesion_its_dose_and_heads_live_in_the_address(tabs, offline):
    name = "determiner_noun_agreement"
    size = int(core.export("gpt2", "lesions").set_index("name")["size"][name])
    page = tabs(f"{offline}/Pruning")
    page.get_by_role("combobox", name="Lesion").select_option(name)
    expect(page.get_by_role("combobox", name="Paradigm")).to_have_value(re.compile("Determiner-noun"))
    expect(page.get_by_text(f"Recorded earlier on BLiMP, not live: {size} neurons off")).to_be_visible()
    page.get_by_role("slider").fill("30")
    cell(page, "8.10").click()
    for _ in ("as clicked", "reloaded"):
        expect(page.get_by_text("1 head and 30 neurons off")).to_be_visible()
        assert [parameter(page, each) for each in ("lesion", "dose", "off")] == [name, "30", "8.10"]
        expect(page.get_by_role("slider")).to_have_value("30")
        assert sum(int(count or 0) for count in page.locator(".neurons span").all_inner_texts()[:-1]) == 30
        page.reload()
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_text("0 heads off in")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("1 head and 30 neurons off")).to_be_visible()
    page.get_by_role("button", name="Random 10").click()
    expect(page.get_by_text("10 heads and 30 neurons off")).to_be_visible()
    drawn, best = parameter(page, "off").split(","), core.choose_heads("gpt2", parameter(page, "paradigm"), "top", 10)
    assert sorted(head.split(".")[0] for head in drawn) == sorted(head.split(".")[0] for head in best)


SLOW_FILE_REQUESTS = """() => {
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    const isRun = new TextDecoder().decode(message).includes("study=mine");
    if (isRun) send.call(this, message);
    else setTimeout(() => send.call(this, message), 2000);
  };
}"""


def test_a_studys_files_are_saved_even_if_the_server_is_slow_to_get_to_them(tabs, own_study, home):
    with driver.server(environment(home)) as address:
        page = sign_in(tabs("about:blank"), address)
        page.goto(f"{address}/Studies?study=mine")
        expect(page.get_by_role("button", name="Export as one file")).to_be_visible()
        settled(page).evaluate(SLOW_FILE_REQUESTS)
        files = {}
        for label in ("Export as one file", "Report (HTML)"):
            with page.expect_download() as download:
                page.get_by_role("button", name=label).click()
            files[download.value.suggested_filename] = download.value.path()
        assert "manifest.json" in " ".join(zipfile.ZipFile(files["mine.zip"]).namelist())
        assert "mine" in files["mine.html"].read_text(encoding="utf-8")


def test_exporting_from_a_tab_whose_study_was_renamed_says_so_and_saves_nothing(tabs, own_study, home):
    with driver.server(environment(home)) as address:
        page = sign_in(tabs("about:blank"), address)
        page.goto(f"{address}/Studies?study=mine")
        expect(page.get_by_role("button", name="Export as one file")).to_be_visible()
        settled(page).on("download", lambda _: pytest.fail("A file was saved."))
        core.rename(own_study, "other")
        page.get_by_role("button", name="Export as one file").click()
        expect(page.get_by_text("“mine” has been renamed")).to_be_visible()


def test_with_no_blimp_pruning_uses_starter_and_says_so(tabs, real_bert, tmp_path):
    with driver.server(environment(tmp_path, without=["HEADSCOPE_DATA"])) as address:
        page = tabs(f"{address}/{PRUNING}&off=8.8")
        expect(page.get_by_text("BLiMP is not available")).to_be_visible()
        expect(page.get_by_text("Live, on the starter suite")).to_be_visible()
        expect(page.get_by_text("1 head off in")).to_have_count(1)
        expect_result(page, core.prune(PAPER, heads="8.8", paradigms=[PARADIGM], suite="starter").iloc[0])


def test_fourteen_quick_clicks_all_register_and_survive_a_reload(tabs, live, cli):
    page = tabs(f"{live}/{PRUNING}")
    boxes = [cell(page, head).bounding_box() for head in CLICKED]
    for box in boxes:
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        page.wait_for_timeout(150)
    row = pd.read_csv(io.StringIO(cli("prune", PAPER, "--paradigm", PARADIGM, "--heads", ",".join(CLICKED))[1])).iloc[0]
    for _ in ("as clicked", "reloaded"):
        expect(page.get_by_text("Live, on BLiMP: 14 heads off")).to_be_visible()
        expect_result(page, row)
        expect(page.locator(".head[aria-pressed=true]")).to_have_count(14)
        assert sorted(parameter(page, "off").split(",")) == sorted(CLICKED)
        page.reload()


def test_the_keyboard_and_the_labels_switch_heads(tabs, live):
    page = tabs(f"{live}/{PRUNING}")
    cell(page, "11.0").focus()
    for key in ("ArrowDown", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_label("Heads that are off")).to_have_value("10.1")
    page.get_by_role("button", name="L11, layer 11").click()
    page.get_by_role("button", name="Head 0 of every layer").click()
    expect(page.get_by_text("Live, on BLiMP: 24 heads off")).to_be_visible()
    page.get_by_role("button", name="All heads").click()
    expect(page.locator(".hs-tiles")).to_contain_text("→ 50%")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator(".head[aria-pressed=true]")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".head[aria-pressed=true]")).to_have_count(144)
    for typed, count, mistakes in (("8.10 8.1", 2, 0), ("8.10, 12.0", 2, 1)):
        page.get_by_label("Heads that are off").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text("is not a head")).to_have_count(mistakes)
        expect(page.locator(".head[aria-pressed=true]")).to_have_count(count)


def test_an_old_masks_results_are_gone_before_the_new_ones_come(tabs, live):
    page = tabs(f"{live}/{PRUNING}&view=others&suite=starter&off=11.3")
    expect(page.get_by_text("13 of 13 paradigms scored")).to_be_visible()
    cell(page, "0.5").click()
    expect(page.get_by_text(re.compile(r"^\d of 13 paradigms scored"))).to_be_visible()
    expect(page.get_by_role("button", name="Save others as CSV")).to_have_count(0)


def test_eight_tabs_each_get_their_own_answer(tabs, live):
    masks = [f"{layer}.1,8.8,11.{layer}" for layer in range(3, 11)]
    pages = [tabs(f"{live}/{PRUNING}&off={mask}") for mask in masks]
    for page, mask in zip(pages, masks, strict=True):
        expect_result(page, core.prune(PAPER, heads=mask, paradigms=[PARADIGM]).iloc[0])


def test_an_erased_pair_and_a_probed_sentence(tabs, live):
    page = tabs(
        f"{live}/Erasure?view=pair&layer=22&erasers=leace&premise=The+<b>+cat+was+fed+by+Al.&hypothesis=Al+fed+it."
    )
    expected = core.entail("subjecthood", "The <b> cat was fed by Al.", "Al fed it.", layers=[22])
    expect(page.locator(".hs-table tbody tr")).to_have_count(8)
    expect(page.locator(".hs-table tbody tr").first).to_contain_text(expected["prediction"][0])
    expect(page.locator(".st-key-figure-entailment .point")).to_have_count(24)
    page.get_by_text("Your own sentence").click()
    expect(page.locator(".st-key-figure-words .ytick", has_text="goose")).to_be_visible()


def test_a_typed_pair_stays_text_and_bad_input_is_explained(tabs, live):
    page = tabs(f"{live}/{PRUNING}&view=pair&detail=attention")

    def enter(label, sentence):
        page.get_by_label(label, exact=True).fill(sentence)
        page.keyboard.press("Enter")

    marked = "The <b>cat</b> *likes* $5 and $6 :red[fish]."
    enter("Grammatical sentence", marked)
    expect(page.locator(".hs-good")).to_have_text(marked)
    expect(page.locator(".st-key-figure-attention .ytick", has_text="<").first).to_be_visible()
    for sentence, message in [(marked, "identical"), ("", "is empty"), ("cats " * 600, "may have 200")]:
        enter("Ungrammatical sentence", sentence)
        expect(page.locator(".hs-notice")).to_contain_text(message)
    sign_in(tabs("about:blank"), live)
    page.reload()
    expect(page.locator(".hs-notice")).to_contain_text("reads at most 512")
