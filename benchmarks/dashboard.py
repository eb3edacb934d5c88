"""How quickly the dashboard answers: one toggle in the model, and the pages in Chromium."""

import os
import statistics
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import Browser, Page

from headscope.core.data.suites import open_suite
from headscope.core.pipelines.lab import Lab
from headscope.core.pipelines.prune import score_paradigm

from .browser import chromium, server
from .common import BERT, empty_home, plain_seconds, show, timed

PARADIGMS = ("anaphor_gender_agreement", "wh_vs_that_with_gap_long_distance")
# One head of each layer, in a shuffled order.
TOGGLES = [
    int(layer * BERT.grid.heads + layer % BERT.grid.heads)
    for layer in np.random.default_rng(0).permutation(BERT.grid.layers)
]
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
  while (found().length !== count) await new Promise((done) => setTimeout(done, 4));
  await frame();
  return [repaint, performance.now() - start];
}"""


def toggle_seconds(lab: Lab, paradigm: str) -> list[float]:
    """Each toggle adds one head to the mask."""

    def after(count: int) -> object:
        return score_paradigm(lab, BERT, open_suite("blimp"), paradigm, [tuple(TOGGLES[:count])], "zero")

    after(0)
    return [timed(lambda: after(count + 1))[0] for count in range(len(TOGGLES))]  # noqa: B023 (called at once)


def model_rows() -> tuple[list[dict[str, object]], list[float]]:
    """Toggles in each precision, and the first paradigm's times in this machine's default one."""
    rows: list[dict[str, object]] = []
    runs = []
    plain = {name: plain_seconds(open_suite("blimp").paradigm(name).items("development")) for name in PARADIGMS}
    for precision in ("", "fp32"):
        with empty_home():
            os.environ["HEADSCOPE_PRECISION"] = precision
            lab = Lab()
            for name in PARADIGMS:
                runs.append(toggle_seconds(lab, name))
                new, seen = statistics.median(runs[-1]), statistics.median(toggle_seconds(lab, name))
                rows.append(
                    {"paradigm": name, "precision": lab.hardware.precision, "plain ms": 1000 * plain[name]}
                    | {"toggle ms": 1000 * new, "times faster": plain[name] / new, "seen before ms": 1000 * seen}
                )
    return rows, runs[0]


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
    for name in ("Home", "Heads", "Clusters", "Erasure", "Studies", "Learn"):
        with cold_page(browser, "/" + name.removeprefix("Home"), FIGURE) as (page, times[f"{name} opens"]):
            if name == "Clusters":
                slider = page.get_by_role("slider").element_handle()
                moves = []
                for k in range(11, 19):
                    page.wait_for_timeout(500)
                    moves.append(page.evaluate(STOPWATCH, [slider, "ArrowRight", ".legendtext", "·", k])[1])
                times["Moving k redraws"] = statistics.median(moves)
    with cold_page(browser, "/Pruning", ".hs-tiles") as (page, times["Pruning is usable"]):
        waited, _ = timed(page.get_by_text("Live, on BLiMP: 0 heads off").wait_for)
        times["Its first live result"] = times["Pruning is usable"] + 1000 * waited
        clicks = []
        for count, head in enumerate(TOGGLES, start=1):
            page.wait_for_timeout(500)
            cell = page.get_by_role("button", name=f"Head {BERT.grid.name(head)}", exact=True).element_handle()
            clicks.append(page.evaluate(STOPWATCH, [cell, None, ".hs-caption", f"Live, on BLiMP: {count} head", 1]))
        repaint, result = np.array(clicks).T
        times["A cell repaints"], times["Click to result"] = np.median(repaint), np.median(result)
        times["of which the page adds"] = float(np.median(result - 1000 * np.array(model_seconds)))
    return times


if __name__ == "__main__":
    toggles, default_seconds = model_rows()
    show("The new accuracy after one toggle (medians)", toggles)
    with chromium() as opened:
        show(
            "In Chromium", [{"what": what, "ms": round(ms)} for what, ms in page_times(opened, default_seconds).items()]
        )
