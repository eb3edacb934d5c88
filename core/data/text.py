"""From a user's file to text."""

import re

lazy from bs4.dammit import UnicodeDammit

from ..errors import HeadscopeError


def decode(content: bytes, file: str) -> tuple[str, str]:
    """The text, and its encoding. That is guessed only if there is no byte-order mark and it is not valid UTF-8."""
    if not content:
        return "", "utf-8"
    decoded = UnicodeDammit(content, user_encodings=["utf-8"])
    text = decoded.unicode_markup
    if text is None or (text and decoded.contains_replacement_characters) or "\0" in text:
        raise HeadscopeError(f"{file} is not text in an encoding that can be read.", "Save it as UTF-8.")
    return text, decoded.original_encoding or "utf-8"


def lines_of(text: str, first: int | None = None) -> list[str]:
    """As an editor numbers them. `str.splitlines` also breaks at characters that may be inside a sentence."""
    return re.split(r"\r\n|\r|\n", text, maxsplit=first or 0)[:first]
