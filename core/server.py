"""Starting the dashboard. Streamlit reads the safe defaults from `.streamlit/config.toml` beside `app.py`."""

import os
import socket
import subprocess
import sys

from . import paths
from .errors import HeadscopeError

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def serve(host: str, port: int | None, browser: bool) -> int:
    if host not in LOOPBACK:
        print(
            f"Anyone who can reach {host} will see every study on this machine, and can run its models.",
            file=sys.stderr,
        )
    _check_address(host, port)
    command = [sys.executable, "-m", "streamlit", "run", str(paths.PACKAGE / "app.py"), f"--server.address={host}"]
    command += ["--browser.gatherUsageStats=false", f"--server.headless={not browser}"]
    if port is not None:
        command.append(f"--server.port={port}")
    if host not in LOOPBACK:
        # Visitors may know this machine by any name.
        command.append("--server.allowedHosts=*")
    if os.name == "nt":
        return subprocess.call(command)
    os.execv(sys.executable, command)


def _check_address(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, OverflowError) as error:
        raise HeadscopeError(
            f"Cannot listen on {host}, port {port or 'any'}: {error}. Try another --port or --host."
        ) from error
