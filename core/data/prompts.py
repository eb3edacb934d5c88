"""Model-written prompts whose next word, or whose blank, calls for one piece of grammar."""

import json
from functools import cache
from pathlib import Path

from . import catalogue

BLANK = "___"


@cache
def _prompts() -> dict[str, dict[str, list[str]]]:
    return dict(json.loads(Path(__file__).with_name("prompts.json").read_text(encoding="utf-8")))


def prompts(topic: str, *, masked: bool) -> list[str]:
    """For one of BLiMP's phenomena or paradigms; none for any other name. A masked model's each have one `BLANK`."""
    found = _prompts().get(catalogue.paradigms().get(topic, topic))
    return list(found["fill" if masked else "continue"]) if found else []
