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


def test_the_map_of_clusters_follows_the_slider_with_no_run(tabs, served):
    def shown(page):
        names = page.locator(".js-plotly-plot").evaluate("plot => plot.data.map(trace => [trace.name, trace.text])")
        return names, page.locator(".hs-table").inner_text(), page.locator(".hs-key").inner_text()

    page, direct = (tabs(f"{served}/Clusters?study=gpt2&k={k}") for k in (10, 12))
    for each, k in ((page, 10), (direct, 12)):
        expect(settled(each).locator(".scatterlayer .trace")).to_have_count(k)
    before = shown(page)
    page.evaluate(HOLD_RUNS)
    for key, k, expected in (("ArrowRight", 12, shown(direct)), ("ArrowLeft", 10, before)):
        for _ in range(2):
            page.get_by_role("slider").press(key)
        expect(page.locator(".hs-table tbody tr")).to_have_count(k)
        assert shown(page) == expected
    page.evaluate("release()")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page).to_have_url(re.compile("k=9"))
    expect(settled(page).locator(".scatterlayer .trace")).to_have_count(9)
    expect(page.locator(".hs-table tbody tr")).to_have_count(9)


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
