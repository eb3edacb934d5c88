"""From the items that a layout found to the rows of a suite's table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from .design import DESIGN_COLUMN, DesignItem, sides
from .grouping import Groups
from .tables import Table

OWN_COLUMNS = ["paradigm", "phenomenon", "good", "bad", "source"]
"""`source` says where the item was read. The user's other columns follow."""
_RESERVED = (DESIGN_COLUMN, "margin", "split")


@dataclass(frozen=True, slots=True)
class Found:
    row: int
    """The place of the row that gives the item its paradigm and its other columns."""
    good: str
    bad: str
    design: str = ""

    @classmethod
    def designed(cls, row: int, item: DesignItem) -> Found:
        return cls(row, *sides(item.summed(item.in_margin or item.comparisons)), item.to_json())


def assembled(table: Table, groups: Groups, found: Sequence[Found], used: Collection[int | None]) -> pd.DataFrame:
    """The columns that were not `used` are kept as text."""
    columns = {
        "paradigm": [groups.paradigms[each.row] for each in found],
        "phenomenon": [groups.phenomena[each.row] for each in found],
        "good": [each.good for each in found],
        "bad": [each.bad for each in found],
        "source": [table.source(each.row) for each in found],
    }
    for place, header in enumerate(table.names):
        if (
            place not in used
            and place not in groups.columns
            and ((table.headed and header) or any(table.column(place)))
        ):
            name = "language" if place == groups.language else header or f"column {place + 1}"
            while name in (*columns, *_RESERVED):
                name = f"own_{name}"
            columns[name] = [table.cells[each.row][place] for each in found]
    return pd.DataFrame({**columns, DESIGN_COLUMN: [each.design for each in found]}, dtype=str)
