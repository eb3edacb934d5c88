"""Which layout a sheet has, and so which reader it goes to."""

import re
from dataclasses import replace

import pandas as pd

from . import columns, factorial, handout, labelled, long_table, pair_table, tables
from .columns import ask_column
from .handout import LineReading
from .hints import Hints
from .labels import yes_means
from .long_table import LongTable
from .marks import doubtful, is_aside, starred, unnumbered
from .tables import Rows, Sheet
from .text import lines_of


def text_sheet(file: str, text: str, hints: Hints) -> Sheet:
    """A text file as a table, or else as one cell to a line."""
    if separator := _separator(file, lines_of(text, 4 * columns.HEADER_REACH), hints):
        return Sheet(file, "", tables.split(text, separator, file))
    lines = enumerate(lines_of(text), 1)
    return Sheet(file, "", [(number, [line.strip()]) for number, line in lines if line.strip()])


def has_header(rows: Rows, hints: Hints) -> bool:
    return columns.header_row(rows, hints) is not None or long_table.header_row(rows, hints) is not None


def read(sheet: Sheet, hints: Hints, notes: list[str], record: list[LineReading]) -> pd.DataFrame:
    one_to_a_row = bool(hints.sentence_column or hints.factors or hints.contrast or hints.formula)
    if columns.header_row(sheet.rows, hints) is not None and not hints.sentence_column:
        return pair_table.read(sheet, hints, notes)
    is_lines = all(_width(cells) <= 1 for _, cells in sheet.rows)
    if any(sum(map(bool, cells)) > 1 for _, cells in sheet.rows) and not hints.good:
        # A reader that declines must leave no notes behind.
        if not one_to_a_row and long_table.header_row(sheet.rows, hints) is None:
            own: list[str] = []
            if (table := pair_table.read_with_label(sheet, hints, own)) is not None:
                notes += own
                return table
        own = []
        if (long := long_table.located(sheet, hints, own)) and (table := _read_long(long, hints, own)) is not None:
            notes += own
            return table
        if not is_lines and (place := _listed(sheet, long, hints)) is not None:
            notes.append(f"{sheet.name} has one sentence to a row, in column {place + 1}. No other is read.")
            sheet, is_lines = (
                replace(sheet, rows=[(n, cells[place : place + 1]) for n, cells in _body(sheet, hints)]),
                True,
            )
    return handout.read(sheet, hints, notes, record) if is_lines else pair_table.read(sheet, hints, notes)


def _body(sheet: Sheet, hints: Hints) -> Rows:
    at = long_table.header_row(sheet.rows, hints)
    return sheet.rows if at is None else sheet.rows[at + 1 :]


def _listed(sheet: Sheet, long: LongTable | None, hints: Hints) -> int | None:
    """The column of a table that is only a list of sentences, with stars or without."""
    is_named = hints.sentence_column or long_table.header_row(sheet.rows, hints) is not None
    if long and is_named and set(columns.sentence_columns(long.table)) <= {long.sentence}:
        return long.sentence
    return columns.listed(sheet.rows)


def _read_long(long: LongTable, hints: Hints, notes: list[str]) -> pd.DataFrame | None:
    """None if nothing in the table tells its sentences apart."""
    table = long.table
    if hints.factors or hints.contrast or hints.formula:
        return factorial.read(long, hints, notes)
    label = labelled.label_column(long, hints)
    factors = factorial.possible_factors(long, hints)
    has_stars = label is None and any(starred(each) or doubtful(each) for each in map(unnumbered, long.sentences))
    if long.has_regions and len(factors) > 1 and len(long.items) > 2 * len(set(long.items)) and not hints.label_column:
        return factorial.read(long, hints, notes)
    if label is not None:
        return labelled.read(long, label, hints, notes)
    if has_stars:
        # With no header this may be a handout, whose headings and numbers are in cells of their own.
        stars_are_here = table.headed and long_table.header_row([(0, table.names)], hints) is not None
        return labelled.read(long, None, hints, notes) if stars_are_here else None
    possible = labelled.possible_labels(long)
    named = [place for place in possible if table.headed and yes_means(table.names[place]) is not None]
    if len(named) == 1 or (len(possible) == 1 and hints.good_label is not None):
        return labelled.read(long, (named or possible)[0], hints, notes)
    if factors or (long.has_brackets and table.headed and not long.items and len(table.names) > 2):
        return factorial.read(long, hints, notes)
    is_alone = hints.sentence_column or set(columns.sentence_columns(table)) <= long.used
    if possible and is_alone and len(table.cells) > 2 and not hints.order and not hints.label_column:
        raise ask_column(table, "label_column", "the labels that say which sentences are grammatical", possible)
    return None


def _width(cells: list[str]) -> int:
    return 1 if len(cells) == 1 else sum(not is_aside(cell) for cell in cells)


def _separator(file: str, lines: list[str], hints: Hints) -> str | None:
    """The one that shows a header, else one that parts most lines into sentences. None for a sentence to a line."""
    trials = {each: tables.split("\n".join(lines), each, file) for each in tables.SEPARATORS}
    for separator, rows in trials.items():
        if columns.header_row(rows, hints) is not None:
            return separator
    for separator, rows in trials.items():
        if long_table.header_row(rows, hints) is not None and 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows):
            return separator
    delimited = tables.suffix(file) in tables.DELIMITED
    for separator, rows in trials.items():
        if columns.has_label_column(rows):
            return separator
    for separator in tables.SEPARATORS if delimited else "\t":
        if separator == "," and not re.search(r",(\S| ?\*)", "\n".join(lines)):
            continue  # These commas are punctuation.
        rows = trials[separator]
        # In a text file, a number and a tab before a sentence are a handout's numbering.
        widths = [_width(cells if delimited or not cells[0].isdecimal() else cells[1:]) for _, cells in rows]
        if 2 * sum(width > 1 for width in widths) > len(rows):
            return separator
    # A spreadsheet of one column still puts quotation marks around some cells.
    return "\t" if delimited else None
