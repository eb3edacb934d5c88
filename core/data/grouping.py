"""The paradigm and the phenomenon of each row of a table."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from .columns import ITEM_COLUMNS, chosen
from .hints import Hints
from .tables import Table

_PARADIGM = ("paradigm", "uid", "pid", "construction")
_PHENOMENON = ("phenomenon", "linguisticsterm", "phenomena", "linguisticphenomenon")
_LOOSE = ("category", "subcategory")
"""These name the paradigms only where no other column names paradigms or phenomena."""
_LANGUAGE = ("language", "lang")
LONGEST_NAME = 60


@dataclass(frozen=True)
class Groups:
    paradigms: list[str]
    phenomena: list[str | None]
    """None where no column says."""
    columns: tuple[int | None, int | None]
    """Those that the names were read from."""
    language: int | None


def grouped(table: Table, hints: Hints, notes: list[str], factors: Collection[int | None] = ()) -> Groups:
    """A column that is one of a design's `factors` varies within items, and so names no paradigm."""
    names = ["" if place in factors else name for place, name in enumerate(table.names)]
    phenomenon = chosen(names, hints.phenomenon_column, _PHENOMENON, table.name)
    paradigm = chosen(names, hints.paradigm_column, _PARADIGM + (_LOOSE if phenomenon is None else ()), table.name)
    phenomena = _names(table, phenomenon, notes)
    # With phenomena and no paradigms, each phenomenon is one.
    paradigms = [name or table.title for name in (phenomena if paradigm is None else _names(table, paradigm, notes))]
    language = chosen(names, None, _LANGUAGE, table.name)
    if language is not None and language != paradigm:
        languages = filled_down(table.column(language))
        if len(set(zip(paradigms, languages, strict=True))) > len(set(paradigms)):
            paradigms = [f"{name} ({own})" if own else name for name, own in zip(paradigms, languages, strict=True)]
    return Groups(paradigms, [name or None for name in phenomena], (paradigm, phenomenon), language)


def unused_groupings(table: Table, groups: Groups, used: Collection[int | None]) -> list[str]:
    """A note for each other column that sorts the rows into a few named groups, and divides a paradigm."""
    notes, skipped = [], {*used, *groups.columns, chosen(table.names, None, ITEM_COLUMNS, table.name)}
    for place, name in enumerate(table.names):
        cells = table.column(place)
        values = set(cells)
        if place in skipped or not 2 <= len(values) <= min(len(cells) / 2, max(len(cells) / 10, 10), 100):
            continue
        named = all(any(map(str.isalpha, value)) and len(value) <= LONGEST_NAME for value in values)
        if named and len(set(zip(groups.paradigms, cells, strict=True))) > len(set(groups.paradigms)):
            notes.append(
                f"The column “{name or place + 1}” looks like a grouping, and is not used as one. "
                "To have a paradigm for each of its values, choose it as the paradigm column."
            )
    return notes


def filled_down(cells: list[str]) -> list[str]:
    """A blank continues the cell above it, as in merged cells."""
    above = ""
    return [above := cell or above for cell in cells]


def _names(table: Table, column: int | None, notes: list[str]) -> list[str]:
    """A name's spellings become its commonest."""
    if column is None:
        return [""] * len(table.cells)
    cells = table.column(column)
    if 0 < (blank := cells.count("")) < len(cells):
        first = table.source(cells.index(""))
        notes.append(f"{blank} rows name no paradigm or phenomenon, and take the one above (the first is {first}).")
    usual: dict[str, str] = {}
    spelt = {name: usual.setdefault(_spelling(name), name) for name, _ in Counter(cells).most_common()}
    notes += [f"“{name}” is taken to be “{same}”." for name, same in spelt.items() if name != same]
    return filled_down([spelt[cell] for cell in cells])


def _spelling(name: str) -> str:
    """`agreement`, `Agreement` and `AGREEMENT` are one word, but the capital in `vP` is deliberate."""
    words = unicodedata.normalize("NFKC", name).rstrip(".").split()
    return " ".join(word.casefold() if _is_plain(word) else word for word in words)


def _is_plain(word: str) -> bool:
    parts = word.replace("_", "-").split("-")
    return all(part.isupper() or part[1:] == part[1:].lower() for part in parts)
