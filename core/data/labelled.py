"""Pairs from a table with one sentence to a row, and a label or a star that says whether it is grammatical."""

from collections.abc import Sequence
from statistics import median

import pandas as pd

from ..errors import HeadscopeError, unknown
from . import pairing
from .columns import ask_column, column_named
from .design import CRITICAL, DesignItem
from .found import Found, assembled
from .grouping import grouped, unused_groupings
from .hints import NO_COLUMN, AmbiguousError, Ask, Choice, Hints
from .labels import by_word, by_yes_or_no, spelt, yes_means
from .long_table import LongTable
from .marks import doubtful, starred, unnumbered
from .pairing import Line, Pair
from .tables import Table

LEAST_PAIRED = 2 / 3
"""The share of the sentences that must find a partner."""
LEAST_USUAL_LIKENESS = 0.55
"""Of the median pair. Unrelated sentences of one language come to about 0.35."""
SAMPLE = 100


def label_column(long: LongTable, hints: Hints) -> int | None:
    """The column that was named, or the one whose header or values show that it holds judgements."""
    table = long.table
    if hints.label_column:
        return None if hints.label_column == NO_COLUMN else column_named(table.names, hints.label_column, table.name)
    named: list[int] = []
    worded: list[int] = []
    plain: list[int] = []
    said: dict[int, tuple[bool | None, ...]] = {}
    for place in other_columns(long):
        cells = table.column(place)
        meanings = _meanings(set(cells), table.names[place] if table.headed else "label", None)
        if 2 * sum(cell in meanings for cell in cells) <= len(cells):
            continue
        said[place] = tuple(map(meanings.get, cells))
        if table.headed and yes_means(table.names[place]) is not None:
            named.append(place)
        elif len(set(meanings.values())) == 2:
            (worded if any(by_word(cell) is not None for cell in meanings) else plain).append(place)
    # Item numbers may begin with 0 and 1 too, and a column of stars may also have other marks.
    found = named or worded or [place for place in plain if _is_two_valued(table, place)] or plain
    # Columns that agree, as a 0 and a star do, leave no doubt.
    if len({said[place] for place in found}) > 1:
        raise ask_column(table, "label_column", "the labels that say which sentences are grammatical", found)
    return found[0] if found else None


def other_columns(long: LongTable) -> list[int]:
    return [place for place in range(len(long.table.names)) if place not in (*long.used, long.item)]


def possible_labels(long: LongTable) -> list[int]:
    return [place for place in other_columns(long) if _is_two_valued(long.table, place)]


def _is_two_valued(table: Table, place: int) -> bool:
    return len(set(map(spelt, set(table.column(place))))) == 2


def _meanings(values: set[str], header: str, good_label: str | None) -> dict[str, bool]:
    """Whether each label says that a sentence is good. Labels that say nothing are absent."""
    if good_label is not None:
        return {value: spelt(value) == spelt(good_label) for value in values if value or not good_label}
    found, yes = {}, yes_means(header)
    for value in values:
        if (word := by_word(value)) is not None:
            found[value] = word
        elif yes is not None and (answer := by_yes_or_no(value)) is not None:
            found[value] = answer == yes
    if yes is not None and (marks := {value for value in values if value and not value.strip("*?#")}):
        # A column of judgement marks is blank, or ticked, beside a good sentence.
        found |= dict.fromkeys(values & {"", "✓", "✔"}, True) if any(map(starred, marks)) else {}
        found |= {value: False for value in marks if "" in found or starred(value)}
    return found


def read(long: LongTable, label: int | None, hints: Hints, notes: list[str]) -> pd.DataFrame:
    """With no `label` column, the stars on the sentences are the labels."""
    table = long.table
    groups = grouped(table, hints, notes, [label])
    blocks: dict[tuple[str | None, str], dict[str, list[Line]]] = {}
    for line in _lines(long, label, hints, notes):
        block = blocks.setdefault((groups.phenomena[line.number], groups.paradigms[line.number]), {})
        block.setdefault(long.items[line.number] if long.items else "", []).append(line)
    runs = [*block.values() for block in blocks.values()]
    lines = [*run for run in runs]
    # Too few bad sentences show it at once, and spare the search for partners.
    hopeless = label is not None and 2 * sum(line.bad for line in lines) < LEAST_PAIRED * len(lines) and not long.items
    pairs = [] if hopeless else [*_pairs(run, bool(long.items)) for run in runs]
    if label is not None and lines:
        _check_paired(long, lines, pairs)
    notes += _pairing_notes(long, lines, pairs)
    if long.prefix is not None or long.region is not None or (label is not None and _each_marks_one_region(long)):
        found = _with_regions(long, pairs, notes)
    else:
        found = [Found(good.number, good.text, bad.text) for good, bad in pairs]
    used = {*long.used, label}
    notes += unused_groupings(table, groups, used)
    return assembled(table, groups, found, used)


def _lines(long: LongTable, label: int | None, hints: Hints, notes: list[str]) -> list[Line]:
    """Each is numbered by its place in the table."""
    table = long.table
    if label is None:
        texts = map(unnumbered, long.sentences)
        return [Line(row, text, starred(text) or doubtful(text)) for row, text in enumerate(texts)]
    cells = table.column(label)
    # A column that the user chose is one of labels, whatever it is called.
    header = table.names[label] if table.headed and yes_means(table.names[label]) is not None else "label"
    meanings = _meanings(set(cells), header, hints.good_label)
    if hints.good_label is not None and True not in meanings.values():
        raise unknown(f"label in {table.name}", hints.good_label, sorted(set(cells))[:20])
    if 2 * sum(cell in meanings for cell in cells) <= len(cells):
        raise ask_good_label(table, label)
    lines = []
    for row, (cell, text) in enumerate(zip(cells, long.sentences, strict=True)):
        if cell not in meanings:
            notes.append(f"{table.source(row)} is left out: its label, “{cell[:40]}”, says neither good nor bad.")
        elif not text:
            notes.append(f"{table.source(row)} is left out: its sentence is empty.")
        else:
            whole = text if long.prefix is None else f"{table.cells[row][long.prefix]} {text}"
            lines.append(Line(row, whole, not meanings[cell]))
    return lines


def ask_good_label(table: Table, label: int) -> AmbiguousError:
    values = list(dict.fromkeys(table.column(label)))[:12]
    return AmbiguousError(
        f"It is not clear which label in “{table.names[label]}” of {table.name} marks a grammatical sentence.",
        f"Its labels are: {', '.join(value[:40] for value in values)}. Name one with `--good-label LABEL`.",
        table.sample,
        [Ask("good_label", "A grammatical sentence is labelled", tuple(Choice(v, v or "(blank)") for v in values))],
        table.names,
    )


def _pairs(lines: list[Line], is_item: bool) -> list[Pair]:
    goods = [line for line in lines if not line.bad]
    if is_item and len(goods) == 1:
        return [(goods[0], line) for line in lines if line.bad]
    return pairing.among(lines)


def _check_paired(long: LongTable, lines: Sequence[Line], pairs: Sequence[Pair]) -> None:
    sample = pairs[:: max(len(pairs) // SAMPLE, 1)]
    if pairs and long.items:
        return
    enough = len({line.number for pair in pairs for line in pair}) >= LEAST_PAIRED * len(lines)
    if enough and median(pairing.likeness(good.text, bad.text) for good, bad in sample) >= LEAST_USUAL_LIKENESS:
        return
    bad = sum(line.bad for line in lines)
    raise HeadscopeError(
        f"{long.table.name} has labelled sentences ({len(lines) - bad:,} good and {bad:,} bad), but they are not "
        "minimal pairs: too many have no similar sentence with the other label beside them.",
        "Put each bad sentence next to its good partner, or add a column `item` that gives both the same number.",
    )


def _pairing_notes(long: LongTable, lines: Sequence[Line], pairs: Sequence[Pair]) -> list[str]:
    table, notes = long.table, []
    paired: set[int] = set()
    for good, bad in pairs:
        doubt = ""
        if good.number in paired and not long.items:
            doubt = "share their grammatical sentence with another pair"
        elif not pairing.alike(good.text, bad.text):
            doubt = "have little in common"
        if doubt:
            rows = f"{table.numbers[good.number]} and {table.numbers[bad.number]}"
            notes.append(f"{table.name}, rows {rows} {doubt}. Check that they are a pair.")
        paired.update((good.number, bad.number))
    return notes + [
        f"{table.source(line.number)} is left out: it has no clear partner (“{line.text[:60]}”)."
        for line in lines
        if line.number not in paired
    ]


def _each_marks_one_region(long: LongTable) -> bool:
    """Several pairs of brackets in a sentence show its constituents, and stay in the text."""
    return long.has_brackets and all(each.count("[") <= 1 for each in long.sentences)


def _with_regions(long: LongTable, pairs: Sequence[Pair], notes: list[str]) -> list[Found]:
    found = []
    for number, (good, bad) in enumerate(pairs, start=1):
        conditions = []
        for name, line in (("good", good), ("bad", bad)):
            try:
                conditions.append(long.condition(line.number, name))
            except HeadscopeError as error:
                notes.append(f"{long.table.source(line.number)} is left out, with its partner: {error.cause}.")
        if len(conditions) == 2:
            name = long.items[good.number] if long.items else str(number)
            item = DesignItem.contrast(name, conditions[0], conditions[1], CRITICAL)
            if fault := item.fault():
                notes.append(f"{long.table.source(good.number)} is left out, with its partner: {fault}.")
            else:
                found.append(Found.designed(good.number, item))
    return found
