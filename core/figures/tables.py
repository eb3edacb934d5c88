"""Tables for spreadsheets."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def spreadsheet(table: pd.DataFrame) -> str:
    """CSV that a spreadsheet opens as UTF-8, and in which no text can become a formula."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    words = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{str(name): column.map(as_text) for name, column in words.items()})
    header = [str(as_text(name)) for name in table.columns]
    return "\ufeff" + safe.to_csv(index=False, header=header, float_format="%.6g", lineterminator="\n")
