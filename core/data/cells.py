"""Text in the cells of a CSV file, marked so that a spreadsheet does not run it as a formula."""

import re

# Text that already begins with the mark gets another, so that taking one off always gives the text back.
_NEEDS_MARK = re.compile(r"'*[=+\-@\t\r]")


def protected(text: str) -> str:
    """With an apostrophe before `=Who left?` or `+wh`."""
    return f"'{text}" if _NEEDS_MARK.match(text) else text


def restored(cell: str) -> str:
    """The text that `protected` was given."""
    return cell[1:] if cell.startswith("'") and _NEEDS_MARK.match(cell) else cell
