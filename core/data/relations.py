"""Plain names for dependency relations, each with a model-labelled example from the starter suite."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .task import Span


@dataclass(frozen=True)
class Example:
    sentence: str
    dependent: Span
    governor: Span


@cache
def _known() -> dict[str, tuple[str, Example]]:
    lines = Path(__file__).with_name("relations.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return {
        relation: (title, Example(sentence, _span(sentence, dependent), _span(sentence, governor)))
        for relation, title, sentence, dependent, governor in (line.split("\t") for line in lines)
    }


def _span(sentence: str, word: str) -> Span:
    return next(match.span() for match in re.finditer(r"\w+|\S", sentence) if match[0] == word)


def title(relation: str) -> str:
    return f"{_known()[relation][0]} ({relation})" if relation in _known() else relation


def example(relation: str) -> Example | None:
    return _known()[relation][1] if relation in _known() else None
