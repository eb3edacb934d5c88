"""Tables with a pair to a row: good and bad columns, a prefix with two continuations, or two sentences and a label."""

import re
from collections.abc import Sequence

import pandas as pd

from ..errors import unknown
from . import columns, regions
from .columns import ITEM_COLUMNS, chosen, sentence_columns
from .design import CRITICAL, DesignItem
from .found import Found, assembled
from .grouping import grouped, unused_groupings
from .hints import NO_COLUMN, AmbiguousError, Ask, Choice, Hints
from .labels import spelt
from .long_table import PREFIX_COLUMNS, under_unknown_header
from .marks import starred
from .pairing import alike
from .sentences import cleaned, has_several_words
from .tables import Sheet, Table, tabled

_WHICH = ("label", "answer", "gold", "gold_label", "correct", "which", "good", "grammatical", "acceptable")
_FIRST_AND_SECOND = (("a", "b"), ("first", "second"), ("left", "right"), ("1", "2"))
SAMPLE = 50


def read(sheet: Sheet, hints: Hints, notes: list[str]) -> pd.DataFrame:
    layout = columns.identify(sheet.rows, hints, sheet.name)
    table = tabled(sheet, layout.start, layout.names, layout.headed, notes)
    if hints.label_column and (label := chosen(table.names, hints.label_column, (), table.name)) is not None:
        return _by_label(table, layout.good, layout.bad, label, hints, notes)
    label = _which_column(table, (layout.good, layout.bad)) if hints.good or hints.order else None
    if label is not None and len(set(table.column(label))) == 2:
        notes.append(
            f"The column “{table.names[label]}” of {table.name} is not used. If it says which sentence of a row is "
            "the grammatical one, some pairs are the wrong way round: choose it as the label column."
        )
    found = []
    for row, cells in enumerate(table.cells):
        good, bad = cells[layout.good], cells[layout.bad]
        turned = not layout.headed and not hints.good and starred(good) and not starred(bad)
        found.append(Found(row, bad, good) if turned else Found(row, good, bad))
    return _finished(table, found, [layout.good, layout.bad], hints, notes)


def read_with_label(sheet: Sheet, hints: Hints, notes: list[str]) -> pd.DataFrame | None:
    """Two sentences, and a label that says which is grammatical. None if the sheet is not that."""
    table = under_unknown_header(sheet, hints, notes)
    worded = sentence_columns(table)
    sample = table.cells[:SAMPLE]
    if len(worded) < 2 or any(starred(cells[place]) for cells in sample for place in worded):
        return None
    first, second = worded[:2] if len(worded) == 2 else _most_alike(sample, worded)
    if 2 * sum(alike(cells[first], cells[second]) for cells in sample) <= len(sample):
        return None
    names = [table.names[place].casefold() for place in (first, second)]
    # The keys of JSON have no order, and `sentence_b` is the second sentence wherever its column stands.
    if (sheet.rows[0][0] == 0 or names[0][:-1] == names[1][:-1]) and names[0] > names[1]:
        first, second = second, first
    if hints.label_column:
        label = chosen(table.names, hints.label_column, (), table.name)
    else:
        label = _which_column(table, (first, second))
    return None if label is None else _by_label(table, first, second, label, hints, notes)


def _most_alike(sample: Sequence[Sequence[str]], places: Sequence[int]) -> tuple[int, int]:
    twos = [(one, other) for one in places[:10] for other in places[:10] if one < other]
    return max(twos, key=lambda two: sum(alike(cells[two[0]], cells[two[1]]) for cells in sample))


def _which_column(table: Table, sentences: tuple[int, int]) -> int | None:
    others = ["" if place in sentences else name for place, name in enumerate(table.names)]
    if table.headed:
        return chosen(others, None, _WHICH, table.name)
    binary = [place for place, name in enumerate(others) if name and set(map(spelt, table.column(place))) == {"0", "1"}]
    return binary[-1] if binary else None


def _by_label(table: Table, first: int, second: int, label: int, hints: Hints, notes: list[str]) -> pd.DataFrame:
    cells = [spelt(cell) for cell in table.column(label)]
    for_first, for_second = _two_labels(table, first, second, cells, hints)
    found = []
    for row, cell in enumerate(cells):
        one, other = table.cells[row][first], table.cells[row][second]
        if cell in (for_first, for_second) and cell:
            found.append(Found(row, one, other) if cell == for_first else Found(row, other, one))
        else:
            notes.append(f"{table.source(row)} is left out: its label, “{cell[:40]}”, names neither sentence.")
    return _finished(table, found, [first, second, label], hints, notes)


def _two_labels(table: Table, first: int, second: int, cells: list[str], hints: Hints) -> tuple[str, str]:
    """The label that names the first sentence, and the one that names the second."""
    common = [str(value) for value in pd.Series([cell for cell in cells if cell]).value_counts().index[:2]]
    if len(common) == 1 and common[0] in ("0", "1"):
        common = ["0", "1"]
    if hints.first_label is not None:
        given = spelt(hints.first_label)
        if given not in common and len(common) == 2:
            raise unknown(f"label in {table.name}", hints.first_label, common)
        return given, next((value for value in common if value != given), "")
    for two in ((spelt(table.names[first]), spelt(table.names[second])), *_FIRST_AND_SECOND):
        if common and set(common) <= set(two):
            return two
    choices = tuple(Choice(value, f"“{value}” means {table.names[first]}") for value in sorted(common))
    raise AmbiguousError(
        f"A label in {table.name} says which of two sentences is grammatical, but nothing says which label means the "
        f"first ({table.names[first]}).",
        f"Add {' or '.join(f'`--first-label {value[:40]}`' for value in sorted(common)) or '`--good` and `--bad`'}.",
        table.sample,
        [Ask("first_label", "Which label says that the first sentence is the grammatical one?", choices)],
        table.names,
    )


def _finished(table: Table, found: list[Found], read_from: list[int], hints: Hints, notes: list[str]) -> pd.DataFrame:
    prefix = _prefix_column(table, read_from, hints)
    if prefix is not None:
        found = _continued(table, prefix, found, hints, notes)
    groups, used = grouped(table, hints, notes), {*read_from, prefix}
    notes += unused_groupings(table, groups, used)
    return assembled(table, groups, found, used)


def _prefix_column(table: Table, sides: list[int], hints: Hints) -> int | None:
    """Some suites give the prefix, or a context, beside whole sentences. Those are not continued."""
    place = chosen(table.names, hints.prefix_column, PREFIX_COLUMNS, table.name)
    name = table.names[sides[0]].casefold().replace("formed", "")
    if hints.prefix_column or "sen" in name:
        return place if hints.prefix_column else None
    if re.search(columns.CONTINUATION, name):
        others = [each for each in sentence_columns(table) if each not in sides]
        if place is None and others:
            raise _ask_prefix(table, others)
        return place
    if place is None or table.names[place].casefold() == "context":
        return None
    sample = [(cells[place], cells[sides[0]]) for cells in table.cells[:SAMPLE]]
    return place if 2 * sum(_goes_on(*each) for each in sample) > len(sample) else None


def _goes_on(prefix: str, text: str) -> bool:
    is_open = has_several_words(prefix) and prefix[-1] not in ".?!。"
    return is_open and prefix.casefold() not in text.casefold() and not (text[:1].isupper() and has_several_words(text))


def _ask_prefix(table: Table, places: list[int]) -> AmbiguousError:
    choices = [Choice(table.names[place], table.names[place]) for place in places]
    return AmbiguousError(
        f"The good and bad columns of {table.name} seem to hold continuations, but no column is called “prefix”.",
        f"Name the one that they continue with `--prefix-column NAME`, or give `--prefix-column {NO_COLUMN}`.",
        table.sample,
        [Ask("prefix_column", "They continue", (*choices, Choice(NO_COLUMN, "nothing: they stand alone")))],
        table.names,
    )


def _continued(table: Table, prefix: int, pairs: list[Found], hints: Hints, notes: list[str]) -> list[Found]:
    numbers, found = chosen(table.names, hints.item_column, ITEM_COLUMNS, table.name), []
    for pair in pairs:
        cells = table.cells[pair.row]
        good, bad, fault = cleaned(pair.good, pair.bad)
        name = ("" if numbers is None else cells[numbers]) or str(pair.row + 1)
        conditions = regions.continued("good", cells[prefix], good), regions.continued("bad", cells[prefix], bad)
        item = DesignItem.contrast(name, *conditions, CRITICAL)
        if fault := fault or ("" if cells[prefix] else "its prefix is empty") or item.fault():
            notes.append(f"{table.source(pair.row)} is left out: {fault}.")
        else:
            found.append(Found.designed(pair.row, item))
    return found
