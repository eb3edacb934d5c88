"""The script that turns a figure on a web page into a file for a paper."""

from functools import cache
from pathlib import Path


@cache
def script() -> str:
    """JavaScript that defines `figureFile(plot, caption, format)`, for pages that have loaded Plotly."""
    return Path(__file__).with_name("saving.js").read_text(encoding="utf-8")
