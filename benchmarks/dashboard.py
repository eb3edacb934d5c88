"""How quickly the dashboard answers a click or a key, in Chromium."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import Browser, Page

from headscope.core.live.lab import Lab

from . import interfaces
from .browser import chromium, server
from .common import GPT2, empty_home, show, timed
from .toggles import PARADIGMS, TOGGLES, ours

READING_SECONDS = 8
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
def cold_page(browser: Browser, path: str, ready: str) -> Iterator[tuple[Page, float]]:
    """A page from a new server process in a browser with an empty cache, and the milliseconds until it is ready."""
    with empty_home() as environment, server(environment) as address, browser.new_context() as context:
        page = context.new_page()
        seconds, _ = timed(
            lambda: (page.goto(address + path), page.wait_for_function(f"document.querySelector({ready!r})"))
        )
        yield page, 1000 * seconds


def page_times(browser: Browser, model_seconds: list[float]) -> dict[str, float]:
    times = {}
    with cold_page(browser, "/Clusters", FIGURE) as (page, _):
        slider, moves = page.get_by_role("slider").element_handle(), []
        for k in range(11, 19):
            page.wait_for_timeout(500)
            moves.append(page.evaluate(STOPWATCH, [slider, "ArrowRight", ".hs-table tbody tr", "·", k])[1])
        times["Moving k redraws"] = statistics.median(moves)
    with cold_page(browser, "/Pruning", ".hs-tiles") as (page, times["Pruning is usable"]):
        waited, _ = timed(page.get_by_text("Live, on BLiMP: 0 heads off").wait_for)
        times["Its first live result"] = times["Pruning is usable"] + 1000 * waited
        clicks = []
        for count, head in enumerate(TOGGLES, start=1):
            page.wait_for_timeout(500)
            cell = page.get_by_role("button", name=f"Head {GPT2.grid.name(head)}", exact=True).element_handle()
            clicks.append(page.evaluate(STOPWATCH, [cell, None, ".hs-caption", f"Live, on BLiMP: {count} head", 1]))
        repaint, result = np.array(clicks).T
        times["A cell repaints"], times["Click to result"] = np.median(repaint), np.median(result)
        times["of which the page adds"] = float(np.median(result - 1000 * np.array(model_seconds)))
    times["A returning user's first result"] = returning(browser)
    return times


def returning(browser: Browser) -> float:
    """From a click on Home's link to Pruning, by someone who has pruned before and has read Home for a while."""
    with empty_home() as environment:
        interfaces.command_line(["pair", "gpt2", "Owls hoot.", "Owls hoots."], environment)
        with server(environment) as address, browser.new_context() as context:
            (page := context.new_page()).goto(address)
            page.wait_for_timeout(1000 * READING_SECONDS)
            start = time.perf_counter()
            page.get_by_role("link", name="Switch heads off yourself").click()
            interfaces.settle(page, ".hs-table")
            return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    with empty_home():
        default_seconds = [seconds for seconds, _ in ours(Lab(), GPT2, PARADIGMS[0], "mean")]
    with chromium() as opened:
        show(
            "In Chromium", [{"what": what, "ms": round(ms)} for what, ms in page_times(opened, default_seconds).items()]
        )
