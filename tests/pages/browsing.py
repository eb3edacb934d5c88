"""Fixtures for the tests in Chromium."""

import os
import sys
import time
from urllib.parse import parse_qs, urlparse

import pytest
from playwright import sync_api

from benchmarks import browser as driver
from headscope.pages.widgets.text import signed

from .. import tiny
from ..conftest import ROOT, lacking

PATIENCE_SECONDS = 90
sync_api.expect.set_options(timeout=1000 * PATIENCE_SECONDS)
TOKEN = driver.TOKEN
CLASS_HOST = "class.localhost"
"""Chromium takes any name under localhost for loopback."""


class expect:
    """Playwright's, which also waits while a locator finds two elements.

    During a run Streamlit keeps the old copy of an element that has moved, and Playwright would fail at once.
    """

    def __init__(self, subject):
        self.assertions = sync_api.expect(subject)

    def __getattr__(self, name):
        def check(*arguments, **options):
            deadline = time.monotonic() + PATIENCE_SECONDS
            while True:
                try:
                    return getattr(self.assertions, name)(*arguments, **options)
                except AssertionError as error:
                    if "strict mode violation" not in str(error) or time.monotonic() > deadline:
                        raise
                time.sleep(0.1)

        return check


@pytest.fixture(scope="module")
def browser():
    if not driver.CHROMIUM:
        lacking("Chromium: put it on the PATH, or name it in HEADSCOPE_CHROMIUM")
    with driver.chromium() as chromium:
        yield chromium


@pytest.fixture
def tabs(browser):
    """Opens tabs, and checks afterwards that none met an exception or asked another host for anything."""
    requests, errors = [], []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        context.on("request", lambda request: requests.append(urlparse(request.url)))
        context.on("weberror", lambda error: errors.append(error.error))

        def open_tab(address):
            page = context.new_page()
            page.goto(address)
            return page

        yield open_tab
        assert not [page.url for page in context.pages if page.get_by_test_id("stException").count()]
    assert not errors
    assert {request.hostname for request in requests if request.scheme.startswith("http")} <= {"127.0.0.1", CLASS_HOST}


def environment(home, *, without=(), **more):
    return (
        {name: value for name, value in os.environ.items() if name not in without}
        | more
        | {"HEADSCOPE_HOME": str(home), "HEADSCOPE_TOKEN": TOKEN}
    )


@pytest.fixture(scope="module")
def live(real_bert, tmp_path_factory):
    with driver.server(environment(tmp_path_factory.mktemp("live"))) as address:
        yield address


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """A fresh clone with no network, started by Streamlit's own command from another folder."""
    home = tmp_path_factory.mktemp("offline")
    variables = environment(
        home, without=["HEADSCOPE_DATA"], HF_HOME=str(home / "hub"), HF_ENDPOINT=tiny.closed_address()
    )
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        str(ROOT / "app.py"),
        "--server.headless=true",
        "--server.port",
    ]
    with driver.server(variables, command) as address:
        yield address


def settled(page):
    expect(page.locator(".hs-brand")).to_be_visible()
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    return page


def sign_in(page, address):
    page.goto(f"{address}/Studies?token={TOKEN}")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def saved(page, name, kind):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Save {name} as {kind}").click()
    return download.value.path().read_bytes()


def cell(page, head):
    return page.get_by_role("button", name=f"Head {head}", exact=True)


def parameter(page, name):
    return parse_qs(urlparse(page.url).query).get(name, [""])[0]


def expect_result(page, row):
    tiles = page.locator(".hs-tiles")
    expect(tiles).to_contain_text(f"{row['margin_before']:z.2f} → {row['margin_after']:z.2f}")
    expect(tiles).to_contain_text(f"{row['baseline']:.0%} → {row['pruned']:.0%}")
    expect(tiles).to_contain_text(f"{signed(100 * row['low'], '.0f')} to {signed(100 * row['high'], '.0f')}")
