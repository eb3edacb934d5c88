"""One feature timed through the command line, Python and a page, with each one's peak memory."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil
from playwright.sync_api import Browser, Page

from .browser import HEADSCOPE, TOKEN, server

PATIENCE_MS = 120_000
FIGURE = ".js-plotly-plot .main-svg"
type Timing = dict[str, float]


@dataclass(frozen=True)
class Case:
    """Each text is a template for the two `inputs`. The second is for the warm run, so that no answer is remembered."""

    feature: str
    size: str
    inputs: Sequence[object]
    command: str = ""
    python: str = ""
    page: str = ""
    ready: str = FIGURE
    """What the page shows when it is done."""
    act: Callable[[Page, str], None] | None = None
    """What a reader does on it first. The clock then starts here."""
    long_text: bool = False
    """Whether the address has more text than a visitor may type. For that, and to `act`, the reader signs in."""


@contextmanager
def home_like(prepared: Path) -> Iterator[dict[str, str]]:
    """The environment of a fresh copy of a home."""
    with tempfile.TemporaryDirectory() as folder:
        yield dict(os.environ, HEADSCOPE_HOME=str(shutil.copytree(prepared, Path(folder) / "home")))


@contextmanager
def memory(timing: Timing) -> Iterator[None]:
    """Note the peak of Python processes begun inside. It is sampled, as the system's count starts from the parent's."""
    me, done = psutil.Process(), Event()
    before, timing["GB"] = set(me.children(recursive=True)), 0

    def sample() -> None:
        while not done.wait(0.08):
            with suppress(psutil.Error):
                new = [each for each in set(me.children(recursive=True)) - before if "python" in each.name().lower()]
                timing["GB"] = max(timing["GB"], sum(each.memory_info().rss for each in new) / 1e9)

    (sampler := Thread(target=sample)).start()
    try:
        yield
    finally:
        done.set()
        sampler.join()


def _run(words: Sequence[str], environment: dict[str, str]) -> str:
    done = subprocess.run(words, env=environment, cwd=environment["HEADSCOPE_HOME"], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(words)} failed: {done.stderr[-1000:]}")
    return done.stdout


def command_line(words: Sequence[str], environment: dict[str, str]) -> Timing:
    """Every command is a new process, so it has no warm run."""
    timing: Timing = {}
    with memory(timing):
        start = time.perf_counter()
        _run([*HEADSCOPE, *words], environment)
        timing["cold"] = time.perf_counter() - start
    return timing


def python(case: Case, environment: dict[str, str]) -> Timing:
    """The cold time includes importing Headscope."""
    first, second = (f"core.{case.python.format(each)}" for each in case.inputs)
    mark = "print(time.perf_counter())"
    script = "\n".join(["import time", mark, "from headscope import core", first, mark, second, mark])
    timing: Timing = {}
    with memory(timing):
        start, cold, warm = map(float, _run([sys.executable, "-c", script], environment).split())
    return timing | {"cold": cold - start, "warm": warm - cold}


def page(case: Case, environment: dict[str, str], browser: Browser) -> Timing:
    """Cold is a new server and an empty browser cache. Warm loads the second address in the same tab."""
    timing: Timing = {}
    with memory(timing), server(environment | {"HEADSCOPE_TOKEN": TOKEN}) as address, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = context.new_page()
        if case.act or case.long_text:
            tab.goto(f"{address}/Studies?token={TOKEN}")
            tab.get_by_role("button", name="Sign out").wait_for()
        for state, given in zip(("cold", "warm"), case.inputs, strict=True):
            start = time.perf_counter()
            tab.goto(address + case.page.format(given))
            if case.act:
                settle(tab, ".hs-lead")
                start = time.perf_counter()
                case.act(tab, str(Path(environment["HEADSCOPE_HOME"], str(given))))
            settle(tab, case.ready)
            timing[state] = time.perf_counter() - start
    return timing


def wait_for(tab: Page, selector: str) -> object:
    """The browser's own check is the cheapest."""
    return tab.wait_for_function("(selector) => document.querySelector(selector)", arg=selector, polling=20)


def settle(tab: Page, selector: str) -> None:
    """Wait until the script has ended and this is on show."""
    wait_for(tab, f"[data-test-script-state=notRunning] :is({selector}, [data-testid=stException])")
    if failures := tab.get_by_test_id("stException").all_inner_texts():
        raise RuntimeError(failures[0])
