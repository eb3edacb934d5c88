"""Tables with one sentence to a row: where the header is, and which columns hold the sentence, item and region."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..errors import HeadscopeError
from . import regions
from .columns import HEADER_REACH, ITEM_COLUMNS, ask_column, chosen, column_named, find, sentence_columns
from .design import SENTENCE, Condition, Region
from .grouping import filled_down
from .hints import NO_COLUMN, Hints
from .labels import by_word, by_yes_or_no, spelt, yes_means
from .marks import starred, unmarked, unnumbered
from .sentences import has_several_words, tidy
from .tables import Rows, Sheet, Table, first_wide_row, tabled

_SENTENCE = ("sentence", "sentences", "sent", "stimulus", "stimuli", "text", "example", "full_sentence")
_CONTINUATION = ("continuation", "form", "ending", "completion", "target", "word")
PREFIX_COLUMNS = ("prefix", "preamble", "context")
_REGION = ("region", "critical_region", "target_region", "critical", "critical_word", "critical_words", "roi")


@dataclass(frozen=True)
class LongTable:
    table: Table
    sentence: int
    prefix: int | None
    region: int | None
    item: int | None

    @cached_property
    def sentences(self) -> list[str]:
        return self.table.column(self.sentence)

    @cached_property
    def items(self) -> list[str]:
        """Each row's item. Empty if no column gathers the rows into items."""
        names = [] if self.item is None else filled_down(self.table.column(self.item))
        one_spelling = {name: spelt(name) if name[:1].isdigit() else name for name in set(names)}
        return [one_spelling[name] for name in names] if len(one_spelling) < len(names) else []

    @cached_property
    def has_brackets(self) -> bool:
        return 2 * sum("[" in each or "]" in each for each in self.sentences) > len(self.sentences)

    @property
    def has_regions(self) -> bool:
        return self.prefix is not None or self.region is not None or self.has_brackets

    @property
    def used(self) -> set[int | None]:
        return {self.sentence, self.prefix, self.region}

    def condition(self, row: int, name: str) -> Condition:
        """A fault in the row is raised as a clause that says why the row is left out."""
        cells, text = self.table.cells[row], self.sentences[row]
        if starred(unnumbered(text)):
            text = unmarked(unnumbered(text))
        if self.prefix is not None:
            if not cells[self.prefix]:
                raise HeadscopeError("its prefix is empty")
            return regions.continued(name, cells[self.prefix], text)
        if self.region is not None and "[" not in text and "]" not in text:
            return regions.by_words(name, text, cells[self.region])
        if self.has_regions:
            return regions.by_brackets(name, text)
        return Condition(name, tidy(text), (Region(SENTENCE, (0, len(tidy(text)))),))


def header_row(rows: Rows, hints: Hints) -> int | None:
    """The first row that names a column of sentences, and some other column."""
    for at, (_, cells) in enumerate(rows[:HEADER_REACH]):
        is_names = sum(map(bool, cells)) > 1 and not any(starred(cell) or cell.endswith(".") for cell in cells)
        if is_names and _named_sentence(cells, hints) is not None:
            return at
    return None


def located(sheet: Sheet, hints: Hints, notes: list[str]) -> LongTable | None:
    """None if the sheet is not such a table."""
    if (at := header_row(sheet.rows, hints)) is not None:
        table = tabled(sheet, at + 1, sheet.rows[at][1], True, notes)
        sentence = _named_sentence(table.names, hints)
    else:
        table = under_unknown_header(sheet, hints, notes)
        sentence = None
    if hints.sentence_column:
        sentence = column_named(table.names, hints.sentence_column, table.name)
    if sentence is None:
        worded = sentence_columns(table)
        if len(worded) > 1 and _has_judgements(table):
            raise ask_column(table, "sentence_column", "the sentences", worded)
        if len(worded) != 1:
            return None
        sentence = worded[0]
    continues = chosen([table.names[sentence]], None, _CONTINUATION, table.name) is not None
    prefix = chosen(table.names, hints.prefix_column, PREFIX_COLUMNS if continues else (), table.name)
    region = chosen(table.names, hints.region_column, _REGION, table.name)
    if region is not None and not hints.region_column:
        # A column of that name may hold anything, such as where a speaker is from.
        inside = sum(bool(cells[region]) and tidy(cells[region]) in tidy(cells[sentence]) for cells in table.cells)
        if 2 * inside < len(table.cells):
            notes.append(
                f"The column “{table.names[region]}” of {table.name} is no region: the sentences lack its words."
            )
            region = None
    return LongTable(table, sentence, prefix, region, chosen(table.names, hints.item_column, ITEM_COLUMNS, table.name))


def under_unknown_header(sheet: Sheet, hints: Hints, notes: list[str]) -> Table:
    """A table whose first row may be a header or data. Sentences have several words, and names mostly do not."""
    at = first_wide_row(sheet.rows)
    number, first = sheet.rows[at]
    numbers = [f"column {place + 1}" for place in range(max(len(cells) for _, cells in sheet.rows))]
    if [cell for cell in first if cell] == list(map(str, range(sum(map(bool, first))))):
        # pandas numbers the columns of a frame that has no names.
        return tabled(sheet, at + 1, numbers, False, [])
    is_data = any(_is_judgement(cell) or cell.isdecimal() for cell in first) or (
        any(map(has_several_words, first)) and not _differs_from_the_rest(first, sheet.rows[at + 1 : at + HEADER_REACH])
    )
    # JSON's keys are row 0.
    if hints.header or number == 0 or not is_data:
        return tabled(sheet, at + 1, [*first, *numbers[len(first) :]], True, notes)
    return tabled(sheet, at, numbers, False, notes)


def _differs_from_the_rest(first: Sequence[str], rest: Rows) -> bool:
    """Whether some column has a number or a judgement in every other row, which the first row lacks."""
    columns = ([cells[place] if place < len(cells) else "" for _, cells in rest] for place in range(len(first)))
    return bool(rest) and any(all(_is_judgement(cell) or cell.isdecimal() for cell in column) for column in columns)


def _is_judgement(cell: str) -> bool:
    return by_word(cell) is not None or by_yes_or_no(cell) is not None


def _has_judgements(table: Table) -> bool:
    """Whether a column says of some rows that they are good, and of the others that they are bad."""
    for place, name in enumerate(table.names):
        values = set(table.column(place))
        if {by_word(value) for value in values} == {True, False}:
            return True
        if {by_yes_or_no(value) for value in values} == {True, False} and (yes_means(name) or not table.headed):
            return True
    return False


def _named_sentence(names: Sequence[str], hints: Hints) -> int | None:
    if hints.sentence_column and not hints.sentence_column.isdecimal():
        return find(names, hints.sentence_column)
    prefixes = [hints.prefix_column] if hints.prefix_column else PREFIX_COLUMNS
    has_prefix = hints.prefix_column != NO_COLUMN and any(find(names, each) is not None for each in prefixes)
    return chosen(names, None, _SENTENCE + (_CONTINUATION if has_prefix else ()), "")
