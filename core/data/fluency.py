"""Ordinary English, on which a language model's fluency is measured. It is model-written."""

from functools import cache
from pathlib import Path

MEASURED = 24


@cache
def _sentences() -> list[str]:
    return Path(__file__).with_name("fluency.txt").read_text(encoding="utf-8").splitlines()


def measuring_text() -> list[str]:
    """Every perplexity that is shown is of these sentences."""
    return _sentences()[:MEASURED]


def searching_text() -> list[str]:
    """Other sentences, for a search that must not see those by which it is judged."""
    return _sentences()[MEASURED:]
