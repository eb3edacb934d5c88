"""What the browser shows before the page has run is what the page then shows."""

import re
from urllib.request import urlopen

import pytest

from benchmarks import browser as driver
from headscope import core

from .. import tiny
from .browsing import cell, environment, expect, expect_result, parameter, settled, sign_in

HOLD_RUNS = """() => {
  const send = WebSocket.prototype.send, held = [];
  WebSocket.prototype.send = function (message) { held.push([this, message]); };
  window.release = () => {
    WebSocket.prototype.send = send;
    held.forEach(([socket, message]) => socket.send(message));
  };
}"""


@pytest.fixture
def served(own_study, home):
    with driver.server(environment(home)) as address:
        yield address


def test_a_clicks_result_needs_no_run_and_back_restores_the_one_before(tabs, served, own_study):
    core.share(own_study)
    page = tabs(f"{served}/Pruning?study=mine&controls=0")
    # The mask is scored beforehand, as on a busy machine the browser would give up waiting for it.
    page.get_by_role("button", name="All heads").click()
    expect(page.get_by_text(f"Live, on mine.csv: {own_study.grid.size} heads off")).to_be_visible()
    settled(page).get_by_role("button", name="Reset").click()
    expect(page.get_by_text("Live, on mine.csv: 0 heads off")).to_be_visible()
    whole = settled(page).locator(".hs-tiles").inner_text()
    page.evaluate(HOLD_RUNS)
    with page.expect_response(re.compile("/shortcut/(?!.*resting)")) as asked:
        page.get_by_role("button", name="All heads").click()
    expect(page.locator("[data-ahead=shown]")).to_be_attached()
    expect_result(page, core.prune("mine", heads=parameter(page, "off")).iloc[0])
    page.go_back()
    expect(page.locator(".hs-tiles")).to_have_text(whole, use_inner_text=True)
    page.evaluate("release()")
    cell(page, "1.1").click()
    expect(page.get_by_text("Live, on mine.csv: 1 head off")).to_be_visible()
    expect(page.locator("[data-ahead]")).to_have_count(0)

    def status(address):
        with urlopen(address, b"") as response:
            return response.status

    address = asked.value.url
    assert status(address) == 200
    for other in (f"{address}&by=zero", f"{address}&off=99.9", re.sub("shortcut/[0-9a-f]+", "shortcut/0", address)):
        assert status(other) == 204
    core.share(own_study, False)
    assert status(address) == 204


def test_uploaded_pairs_get_a_first_map_before_any_study_is_made(tabs, served, tiny_gpt2, tmp_path):
    page = sign_in(tabs("about:blank"), served)
    page.set_viewport_size({"width": 1280, "height": 1800})  # Scrolling closes an open list.
    page.goto(f"{served}/Studies?view=heads")
    page.locator("input[type=file]").set_input_files(tiny.own_pairs(tmp_path / "new.csv"))
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="Another model").click()
    page.get_by_label("Its name on Hugging Face").fill(str(tiny_gpt2))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of the study")).to_have_value(re.compile("tiny"))
    expect(page.get_by_text("This is your first map")).to_be_visible()
    expect(page.locator(".js-plotly-plot .heatmaplayer image")).to_be_visible()
    assert not any(name.startswith("new") for name in core.studies()["name"])
