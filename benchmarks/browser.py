"""A dashboard server and a Chromium to drive it, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http.client import HTTPConnection

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = os.environ.get("HEADSCOPE_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
HEADSCOPE = (sys.executable, "-m", "headscope.core.cli")
TOKEN = "a-token-for-loopback"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def server(
    environment: Mapping[str, str],
    command: Sequence[str] = (*HEADSCOPE, "serve", "--no-browser", "--port"),
    port: int | None = None,
) -> Iterator[str]:
    """The address of a running dashboard. `command` gets the port as its last word."""
    port = port or free_port()
    with subprocess.Popen([*command, str(port)], env=environment, cwd=os.sep, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not _healthy(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("The dashboard did not start.")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _healthy(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET) as browser:
        yield browser
