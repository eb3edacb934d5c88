"""Readable names and descriptions of BLiMP's paradigms and phenomena."""

import json
from functools import cache
from pathlib import Path


@cache
def _entries() -> dict[str, dict[str, dict[str, str]]]:
    return dict(json.loads(Path(__file__).with_name("catalogue.json").read_text(encoding="utf-8")))


@cache
def paradigms() -> dict[str, str]:
    """Each paradigm's phenomenon, in the order of the phenomena."""
    return {name: entry["phenomenon"] for name, entry in _entries()["paradigms"].items()}


def phenomena() -> list[str]:
    return list(_entries()["phenomena"])


def _entry(identifier: str) -> dict[str, str]:
    return _entries()["paradigms"].get(identifier) or _entries()["phenomena"].get(identifier, {})


def title(identifier: str) -> str:
    """What a linguist calls a paradigm or a phenomenon."""
    return _entry(identifier).get("name", identifier)


def description(identifier: str) -> str:
    return _entry(identifier).get("description", "")
