"""Tables as CSV, for the command line and for spreadsheets."""

import pandas as pd

from ..data.cells import protected


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which no text can become a formula, while numbers stay numbers. Headscope reads it back as it was."""

    def as_text(cell: object) -> object:
        return protected(cell) if isinstance(cell, str) else cell

    words = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{str(name): column.map(as_text) for name, column in words.items()})
    header = [protected(str(name)) for name in table.columns]
    return safe.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\n")


def spreadsheet(table: pd.DataFrame) -> str:
    """The same after a byte-order mark, without which Excel does not open a file as UTF-8."""
    return "\ufeff" + csv_text(table)
