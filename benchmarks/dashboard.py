"""How quickly the dashboard answers a click or a key, in Chromium."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from headscope import core
from headscope.core.live.lab import Lab

from . import inputs, interfaces
from .browser import TOKEN, chromium, server
from .common import GPT2, empty_home, show, timed
from .toggles import PARADIGMS, TOGGLES, ours

READING_SECONDS = 8
PAUSE_MS, RESTING_MS = 700, 600
MAP = ".heatmaplayer image"
FIGURE = ".js-plotly-plot .scatterlayer .point"

# Does something, and gives the milliseconds until the next frame, and until the frame that shows a condition.
STOPWATCH = """async ([element, key, selector, wanted, count]) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const start = performance.now();
  if (key) element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  if (key) element.dispatchEvent(new KeyboardEvent("keyup", { key, bubbles: true }));
  else element.click();
  await frame();
  const repaint = performance.now() - start;
  const found = () => [...document.querySelectorAll(selector)].filter((each) => each.textContent.includes(wanted));
  while (found().length !== count) {
    if (performance.now() - start > 20000) throw new Error(`${found().length} of ${selector}, and not ${count}`);
    await new Promise((done) => setTimeout(done, 4));
  }
  await frame();
  return [repaint, performance.now() - start];
}"""


@contextmanager
def cold_page(browser: Browser, environment: dict[str, str], path: str, ready: str) -> Iterator[tuple[Page, float]]:
    """A page from a new server process in a browser with an empty cache, and the milliseconds until it is ready."""
    with server(environment) as address, browser.new_context() as context:
        page = context.new_page()
        seconds, _ = timed(lambda: (page.goto(address + path), interfaces.wait_for(page, ready)))
        yield page, 1000 * seconds


def moving_k(browser: Browser) -> dict[str, float]:
    with empty_home() as environment, cold_page(browser, environment, "/Clusters", FIGURE) as (page, _):
        slider, moves = page.get_by_role("slider").element_handle(), []
        for k in range(11, 19):
            page.wait_for_timeout(PAUSE_MS)
            moves.append(page.evaluate(STOPWATCH, [slider, "ArrowRight", ".hs-table tbody tr", "·", k])[1])
    return {"Moving k redraws": statistics.median(moves)}


def clicking(browser: Browser, environment: dict[str, str], model_seconds: list[float]) -> dict[str, float]:
    """The clicks come from no pointer, so nothing is scored ahead of them. Then as many come from one that rests."""
    times = {}
    with cold_page(browser, environment, "/Pruning", ".hs-tiles") as (page, times["Pruning is usable"]):
        waited, _ = timed(page.get_by_text("Live, on BLiMP: 0 heads off").wait_for)
        times["Its first live result, with the model's first check"] = times["Pruning is usable"] + 1000 * waited
        clicks = []
        for count, head in enumerate([*TOGGLES, *(head ^ 1 for head in TOGGLES)], start=1):
            page.wait_for_timeout(PAUSE_MS)
            cell = page.get_by_role("button", name=f"Head {GPT2.grid.name(head)}", exact=True)
            if count > len(TOGGLES):
                cell.hover()
                page.wait_for_timeout(RESTING_MS)
            start = time.perf_counter()
            repaint, figures = page.evaluate(STOPWATCH, [cell.element_handle(), None, "[data-ahead=shown]", "", 1])
            interfaces.wait_for(page, ".st-key-outcome:not([data-ahead])")
            clicks.append((repaint, figures, 1000 * (time.perf_counter() - start)))
    unannounced, rested = np.split(np.array(clicks), 2)
    names = ("A cell repaints", "Click to result", "Click to the rest of the page")
    times |= dict(zip(names, np.median(unannounced, 0), strict=True))
    times["What the page adds to the result"] = float(np.median(unannounced[:, 1] - 1000 * np.array(model_seconds)))
    return times | {"Click to result, after the pointer has rested": float(np.median(rested[:, 1]))}


def returning(browser: Browser, environment: dict[str, str]) -> dict[str, float]:
    """New servers for someone who has used the model before. Each mask is new."""
    with cold_page(browser, environment, "/Pruning?off=3.1", ".hs-table") as (_, straight):
        pass
    with server(environment) as address, browser.new_context() as context:
        (page := context.new_page()).goto(address)
        page.wait_for_timeout(1000 * READING_SECONDS)
        seconds, _ = timed(lambda: (page.goto(f"{address}/Pruning?off=3.2"), interfaces.wait_for(page, ".hs-table")))
    return {"A first live result, straight away": straight, "The same after reading Home": 1000 * seconds}


def own_pairs(browser: Browser, environment: dict[str, str], folder: Path) -> dict[str, float]:
    """Thirty pairs of each of two paradigms of Zorro, uploaded after some seconds of looking for the file."""
    zorro, times = core.pairs(inputs.suite("zorro")), {}
    for name in inputs.ZORRO:
        zorro[zorro["paradigm"] == name][:30].to_csv(file := folder / f"{name}.csv", index=False)
        with server(environment | {"HEADSCOPE_TOKEN": TOKEN}) as address, browser.new_context() as context:
            (page := context.new_page()).goto(f"{address}/Studies?view=heads&token={TOKEN}")
            page.wait_for_timeout(1000 * READING_SECONDS)
            start = time.perf_counter()
            page.locator("input[type=file]").set_input_files(file)
            interfaces.wait_for(page, MAP)
            times[f"Upload to a rough map, {name}"] = 1000 * (time.perf_counter() - start)
            interfaces.settle(page, MAP)
            times[f"Upload to the finished map, {name}"] = 1000 * (time.perf_counter() - start)
    return times


if __name__ == "__main__":
    with empty_home():
        default_seconds = [seconds for seconds, _ in ours(Lab(), GPT2, PARADIGMS[0], "mean")]
    with chromium() as opened, empty_home() as home:
        found = moving_k(opened) | clicking(opened, home, default_seconds) | returning(opened, home)
        found |= own_pairs(opened, home, Path(home["HEADSCOPE_HOME"]))
    show("In Chromium", [{"what": what, "ms": round(ms)} for what, ms in found.items()])
