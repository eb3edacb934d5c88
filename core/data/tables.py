"""From a user's file to rows of text cells, each with the number that the user knows it by."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

lazy import openpyxl

from ..errors import HeadscopeError
from .cells import restored
from .text import lines_of

SEPARATORS = "\t;,|"
EXCEL, JSON, DELIMITED = (".xlsx", ".xlsm"), (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".tab")
SUFFIXES = (*DELIMITED, *EXCEL, *JSON, ".txt")
LARGEST_BYTES = 500 << 20
MOST_ROWS = 2_000_000
MOST_COLUMNS = 1000
type Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Sheet:
    name: str
    """For messages."""
    title: str
    """Names the paradigm where no column does."""
    rows: Rows
    """Those that are not blank."""


@dataclass(frozen=True)
class Table:
    """The rows under a sheet's header, all of one width."""

    name: str
    title: str
    names: list[str]
    """Of the columns. With no header they are `column 1` and so on."""
    headed: bool
    numbers: list[int]
    cells: list[list[str]]

    def column(self, place: int) -> list[str]:
        return [cells[place] for cells in self.cells]

    def source(self, row: int) -> str:
        return f"{self.name}, row {self.numbers[row]}"

    @property
    def sample(self) -> list[list[str]]:
        """How it begins, to be shown with a question."""
        return [self.names, *self.cells[:4]] if self.headed else self.cells[:4]


def tabled(sheet: Sheet, start: int, names: list[str], headed: bool, notes: list[str]) -> Table:
    """The rows from `start` on. `notes` gets a line for each row that is left out."""
    for number, cells in sheet.rows[: start - headed]:
        if sum(map(bool, cells)) > 1:
            notes.append(f"{sheet.name}, row {number} is left out, as a title or header (“{cells[0][:60]}”).")
    width, rows = len(names), sheet.rows[start:]
    # Some programs end every row with a separator.
    usual = max(width, min((len(cells) for _, cells in rows), default=0))
    delimited = suffix(sheet.name) in (*DELIMITED, ".txt", "")
    numbers, kept = [], []
    for number, cells in rows:
        if delimited and (len(cells) > usual or any(cells[width:])):
            notes.append(
                f"{sheet.name}, row {number} is left out: it has more cells than the header. "
                "Put quotation marks around a sentence that has the separator in it."
            )
        elif cells != names:
            numbers.append(number)
            kept.append(cells if len(cells) == width else (cells + [""] * width)[:width])
    return Table(sheet.name, sheet.title, names, headed, numbers, kept)


def first_wide_row(rows: Rows) -> int:
    """The place of the first row that is more than a title."""
    return next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)


def _filled(rows: Iterator[tuple[int, list[str]]], file: str) -> Rows:
    kept = []
    for number, cells in rows:
        if number > MOST_ROWS or len(cells) > MOST_COLUMNS:
            raise HeadscopeError(f"{file} has over {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns.", "Split it.")
        if any(cells := [cell.strip() for cell in cells]):
            kept.append((number, cells))
    return kept


def split(text: str, separator: str, file: str) -> Rows:
    """The apostrophe that keeps a cell from being a formula, as in Headscope's own tables, is taken off."""
    rows = _split(text, separator, file)
    return [(number, list(map(restored, cells))) for number, cells in rows] if "'" in text else rows


def _split(text: str, separator: str, file: str) -> Rows:
    """Quotation marks that do not follow CSV's rules belong to the sentences."""

    def rows(**dialect: Any) -> Rows:
        return _filled(enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect), 1), file)

    with suppress(csv.Error):
        strict = rows(strict=True, skipinitialspace=True)
        if not any("\t" in cell and "\n" in cell for _, cells in strict for cell in cells):
            return strict
    return _filled(enumerate((_loosely(line, separator) for line in lines_of(text)), 1), file)


def _loosely(line: str, separator: str) -> list[str]:
    mark = re.escape(separator)
    cells = re.findall(rf' *(?:"((?:[^"]|"")*)" *|([^{mark}]*)){mark}', line + separator)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def workbook(content: bytes, file: str) -> list[Sheet]:
    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > LARGEST_BYTES:
            raise HeadscopeError(f"{file} unpacks to over {LARGEST_BYTES >> 20} MB.", "Split it.")
        found = {}
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            cells = ([cell_text(cell) for cell in row[:MOST_COLUMNS]] for row in sheet.iter_rows(values_only=True))
            if rows := _filled(enumerate(cells, 1), file):
                found[sheet.title] = rows
    except HeadscopeError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip, XML or Excel layer, each in its own way.
        raise HeadscopeError(
            f"{file} cannot be read as an Excel workbook.", "Save it again as .xlsx or .csv."
        ) from error
    return [Sheet(f"{file}, sheet {title}", title, rows) for title, rows in found.items()]


def json_values(text: str, file: str) -> list[Any]:
    """The one value of a JSON file, or those of JSON Lines."""
    found, position = [], 0
    decoder, space = json.JSONDecoder(), re.compile(r"\s*")
    try:
        while (position := space.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            value, position = decoder.raw_decode(text, position)
            found.append(value)
    except (ValueError, RecursionError) as error:
        raise HeadscopeError(f"{file} is not valid JSON: {error}.") from error
    return found


def records(found: list[Any], file: str) -> list[Sheet]:
    """JSON Lines, a JSON list, or an object of lists. Keys become a header, numbered 0."""
    lists = {"": found}
    if len(found) == 1 and isinstance(found[0], dict):
        lists = {key: value for key, value in found[0].items() if _is_table(value)} or {"": _by_row(found[0])}
    elif len(found) == 1 and _is_table(found[0]):
        lists = {"": found[0]}
    return [Sheet(f"{file}, {key}" if key else file, key, _rows(each, file)) for key, each in lists.items()]


def _is_table(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict | list) for each in value)


def _by_row(record: dict[str, Any]) -> list[Any]:
    """One record, or a table that is stored by column, as pandas does."""
    if not record or not all(isinstance(column, dict | list) for column in record.values()):
        return [record]
    columns = {key: each if isinstance(each, dict) else dict(enumerate(each)) for key, each in record.items()}
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    return [{key: column.get(row) for key, column in columns.items()} for row in rows]


def _rows(values: list[Any], file: str) -> Rows:
    keys = list(dict.fromkeys(key for value in values if isinstance(value, dict) for key in value))

    def cells(value: object) -> list[str]:
        if isinstance(value, dict):
            return [cell_text(value.get(key)) for key in keys]
        return [cell_text(cell) for cell in (value if isinstance(value, list) else [value])]

    return _filled(((number, cells(value)) for number, value in enumerate([keys, *values])), file)


def cell_text(cell: object) -> str:
    if cell is None or isinstance(cell, str):
        # JSON can spell half a character, which no file can hold.
        return (cell or "").encode(errors="replace").decode()
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, bool | list | dict) else str(cell)


def suffix(file: str) -> str:
    return PurePath(file).suffix.lower()
