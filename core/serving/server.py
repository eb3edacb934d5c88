"""Starting the dashboard. Streamlit reads the safe defaults from `.streamlit/config.toml` beside `app.py`."""

import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

from .. import paths
from ..errors import HeadscopeError
from ..progress import note
from . import classroom

USUAL_PORTS = range(8501, 8600)


def serve(host: str, port: int | None, browser: bool, public_url: str | None = None) -> int:
    port = _free_port(host, port)
    options = [f"--server.address={host}", f"--server.port={port}", f"--server.headless={not browser}"]
    # Streamlit's own greeting would look up this machine's address on the internet.
    options += ["--browser.gatherUsageStats=false", "--logger.hideWelcomeMessage=true"]
    if public_url:
        options.append(f"--server.corsAllowedOrigins={public_url}")
    # Visitors on the network may know this machine by any name.
    names = ["localhost", "127.0.0.1", "::1", host, *_hostname(public_url)] if classroom.is_local(host) else ["*"]
    options += [f"--server.allowedHosts={name}" for name in names]
    if public_url or not classroom.is_local(host):
        note(classroom.announcement([public_url] if public_url else classroom.addresses(host, port)))
        os.environ.update(HEADSCOPE_TOKEN=classroom.token(), HEADSCOPE_CLASSROOM="announced")
    else:
        print(f"Headscope is at {classroom.addresses(host, port)[0]}. Press Ctrl+C to stop it.", flush=True)
    command = [sys.executable, "-m", "headscope.pages.widgets.start", "run", str(paths.PACKAGE / "app.py"), *options]
    if os.name == "nt":
        return subprocess.call(command)
    os.execv(sys.executable, command)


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
