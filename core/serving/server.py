"""Starting the dashboard. Streamlit reads the safe defaults from `.streamlit/config.toml` beside `app.py`."""

import json
import os
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress
from html import escape
from urllib.parse import urlencode, urlsplit

from .. import paths
from ..errors import HeadscopeError
from ..progress import note
from . import classroom, owner

USUAL_PORTS = range(8501, 8600)
STARTED_VARIABLE = "HEADSCOPE_STARTED"
"""Tells the pages that the addresses have been printed, and for whom: `alone` or `classroom`."""
BROWSER_VARIABLE = "HEADSCOPE_OPEN"
"""Asks the server's process to open this link in a browser once it listens."""


def serve(host: str, port: int | None, browser: bool, public_url: str | None = None) -> int:
    port = _free_port(host, port)
    # Visitors on the network may know this machine by any name.
    names = ["localhost", "127.0.0.1", "::1", host, *_hostname(public_url)] if classroom.is_local(host) else ["*"]
    options = {"server.address": host, "server.port": port, "server.headless": True, "server.allowedHosts": names}
    # Streamlit's own greeting would look up this machine's address on the internet.
    options |= {"browser.gatherUsageStats": False, "logger.hideWelcomeMessage": True}
    if public_url:
        options["server.corsAllowedOrigins"] = [public_url]
    token, shared = owner.choose_token(os.environ), bool(public_url) or not classroom.is_local(host)
    if shared:
        note(classroom.announcement([public_url] if public_url else classroom.addresses(host, port)))
    link = owner_link(host, port, token)
    print(f"{invitation(link)}\nPress Ctrl+C to stop it.", flush=True)
    environment = {**os.environ, owner.TOKEN_VARIABLE: token, STARTED_VARIABLE: "classroom" if shared else "alone"}
    if browser:
        environment[BROWSER_VARIABLE] = link
    command = [sys.executable, "-m", "headscope.pages.widgets.start", json.dumps(options)]
    if os.name == "nt":
        return subprocess.call(command, env=environment)
    os.execve(sys.executable, command, environment)


def owner_link(host: str, port: int, token: str) -> str:
    """The address that signs its reader in, on the server's own machine."""
    own = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{classroom.addresses(own, port)[0]}/?{urlencode({'token': token})}"


def invitation(link: str) -> str:
    return f"Headscope is at {link}\nThat link lets you make and change studies, so keep it to yourself."


def open_browser(link: str) -> None:
    """Wait until the server listens, and open the owner's link.

    The browser is given a private file that leads there, since every user of a machine can read a command's arguments.
    """
    address = urlsplit(link)
    while not _listens(address.hostname, address.port or 80):
        time.sleep(0.05)
    with suppress(OSError):  # The link has been printed too.
        paths.home().mkdir(parents=True, exist_ok=True)
        file = paths.home().resolve() / f"open-{address.port}.html"
        file.unlink(missing_ok=True)
        file.touch(mode=0o600, exist_ok=False)
        file.write_text(f'<meta http-equiv="refresh" content="0;url={escape(link)}">', encoding="utf-8")
        webbrowser.open(file.as_uri())


def _listens(host: str | None, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def _hostname(url: str | None) -> list[str]:
    try:
        name = urlsplit(url or "").hostname
    except ValueError:
        name = None
    if url is not None and not name:
        raise HeadscopeError(f"{url!r} is not a whole address. One looks like https://class.example.org.")
    return [name] if name else []


def _free_port(host: str, wanted: int | None) -> int:
    for port in USUAL_PORTS if wanted is None else [wanted]:
        try:
            with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError) as error:
            failure = error
    raise HeadscopeError(f"Cannot listen on {host}, port {port}: {failure}. Try another --port or --host.")
