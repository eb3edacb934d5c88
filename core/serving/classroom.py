"""Classroom mode: whether other people can reach the server, and at which address."""

import ipaddress
import socket
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

lazy import psutil

_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip", "tailscale-")


def is_local(host: str | None) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host or "").is_loopback
    return host == "localhost"


def came_from_outside(peer: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a request shows any sign of another machine, a proxy or a tunnel."""
    fields = {name.lower(): value for name, value in headers.items()}
    try:
        names = [urlsplit(fields[key]).hostname for key in ("origin",) if key in fields]
        names += [urlsplit("//" + fields["host"]).hostname] if "host" in fields else []
    except ValueError:
        return True
    return not all(map(is_local, [peer or "localhost", *names])) or any(n.startswith(_PROXY_HEADERS) for n in fields)


def addresses(host: str, port: int) -> list[str]:
    """Where others find a server that listens on `host`."""
    hosts = [host]
    if host in ("", "0.0.0.0", "::"):
        found = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
        hosts = [entry.address for entry in found if entry.family == socket.AF_INET and not is_local(entry.address)]
    return [f"http://{f'[{each}]' if ':' in each else each}:{port}" for each in hosts or [socket.gethostname()]]


def announcement(public: list[str]) -> str:
    return (
        f"\nClassroom mode. Give out this address: {' or '.join(public)}\n"
        "Visitors can browse, prune and type sentences. They see the bundled studies and those that you share."
    )
