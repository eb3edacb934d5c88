"""From a user's file to text."""

import re

import chardet

from ..errors import HeadscopeError


def decode(content: bytes, file: str) -> tuple[str, str]:
    """The text, and its encoding."""
    try:
        encoding = chardet.detect(content, max_bytes=len(content) or 1)["encoding"] or "utf-8"
        return content.decode(encoding), encoding
    except (UnicodeDecodeError, LookupError) as error:
        raise HeadscopeError(f"{file} is not text in an encoding that can be read. Save it as UTF-8.") from error


def lines_of(text: str, first: int | None = None) -> list[str]:
    """As an editor numbers them. `str.splitlines` also breaks at characters that may be inside a sentence."""
    return re.split(r"\r\n|\r|\n", text, maxsplit=first or 0)[:first]
