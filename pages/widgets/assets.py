"""The scripts and style sheets that lie beside the widgets."""

from functools import cache
from pathlib import Path


@cache
def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
