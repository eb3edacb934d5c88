"""What was understood of the user's files, shown before any work starts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd
import streamlit as st

from headscope.core.data.handout import LineReading
from headscope.core.data.suites import OwnSuite

from . import downloads, text

PREVIEWED, MOST_ROWS, MOST_LINES = 5, 100, 500
ROLES = {
    "heading": "The name of a paradigm",
    "grammatical": "A grammatical sentence",
    "ungrammatical": "An ungrammatical sentence",
    "prose": "Prose or a gloss: left out",
    "no partner": "A sentence with no partner: left out",
    "number": "An example's number",
    "continuation": "The rest of the line above",
}


@dataclass(frozen=True)
class Understood:
    suite: OwnSuite
    notes: Sequence[str]
    lines: Sequence[LineReading]


def preview(read: Understood) -> None:
    suite = read.suite
    designs = [name for name in suite.phenomena if suite.is_design(name)]
    items = text.counted(len(suite.table), "items" if designs else "pairs")
    text.finding(f"Understood: {items} in {text.counted(len(suite.phenomena), 'paradigms')}.")
    if pairs := [name for name in suite.phenomena if name not in designs]:
        _pairs(suite, pairs)
    if designs:
        _design(suite, designs)
    if read.lines:
        _lines(read.lines)
    if read.notes:
        text.table([f"⚠ {len(read.notes):,} to check"], [[each] for each in read.notes[:MOST_ROWS]], tall=True)
        downloads.save("notes", pd.DataFrame({"note": read.notes}))


def _pairs(suite: OwnSuite, paradigms: list[str]) -> None:
    table = suite.table[suite.table["paradigm"].isin(paradigms)]
    shown = table.groupby("paradigm", sort=False).head(max(PREVIEWED // len(paradigms), 1)).head(MOST_ROWS)
    rows = [
        (name, phenomenon, suite.size(name), text.pair(good, bad))
        for name, phenomenon, good, bad in shown[["paradigm", "phenomenon", "good", "bad"]].to_numpy()
    ]
    header = ["Paradigm", "Phenomenon", "Pairs", "The first ones, with the ungrammatical sentence starred"]
    text.table(header, rows, tall=True)


def _design(suite: OwnSuite, paradigms: list[str]) -> None:
    name = st.selectbox("See the items of", paradigms) if len(paradigms) > 1 else paradigms[0]
    items = suite.design(name)
    rows = [
        (item.name if place == 0 else "", condition, text.sentence(sentence))
        for item in items[:MOST_ROWS]
        for place, (condition, sentence) in enumerate(item.shown().items())
    ]
    text.table(["Item", "Condition", "Sentence, with the scored regions in brackets"], rows, tall=True)
    first = items[0]
    comparisons = [
        (number, each.text, "yes" if each in first.in_margin else "no")
        for number, each in enumerate(first.comparisons, start=1)
    ]
    text.table(["", "Predicted of the surprisals", "In a study's margin"], comparisons)


def _lines(lines: Sequence[LineReading]) -> None:
    several = len({line.file for line in lines}) > 1
    rows = [
        (
            f"{line.file}, {line.number}" if several else line.number,
            text.sentence(line.text),
            ROLES[line.role] + (f", paired with line {', '.join(map(str, line.partners))}" if line.partners else ""),
            text.sentence(line.sentence),
        )
        for line in lines[:MOST_LINES]
    ]
    left_out = any(line.role in ("prose", "no partner") for line in lines)
    with st.expander("What each line was taken for", expanded=left_out):
        text.table(["Line", "As typed", "Taken for", "Read as"], rows, tall=True)
        downloads.save("lines", pd.DataFrame([asdict(line) for line in lines]).drop(columns="partners"))
