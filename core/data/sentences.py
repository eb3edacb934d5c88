"""From the cells of a pair to the two sentences that a model is given."""

import re
import unicodedata

from .marks import marks, starred, unmarked, unnumbered
from .task import LONGEST_SENTENCE

UNSPACED = re.compile(r"[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f]")
"""A character of a script that puts no space between words."""


def cleaned(good: str, bad: str) -> tuple[str, str, str]:
    """The bare sentences, and what is wrong with them, if anything."""
    bare = _bare(tidy(good), tidy(bad))
    return *bare, _fault(*bare) or ("the grammatical sentence is starred" if starred(good.strip()) else "")


def tidy(sentence: str) -> str:
    """A line break or a hard space in a cell, or an accent typed as two characters, is no part of the grammar."""
    return unicodedata.normalize("NFC", " ".join(sentence.split()))


def has_several_words(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and (len(cell.split(maxsplit=1)) > 1 or len(UNSPACED.findall(cell[:20])) > 2)


def _bare(good: str, bad: str) -> tuple[str, str]:
    """Without example numbers and judgements. Marks that both sentences begin with, as in a hashtag, are text."""
    if not starred(bad) and starred(unnumbered(bad)):
        good, bad = unnumbered(good), unnumbered(bad)
    return (good, bad) if marks(good) == marks(bad) else (unmarked(good), unmarked(bad))


def _fault(good: str, bad: str) -> str:
    if not good:
        return "the grammatical sentence is empty"
    if not bad:
        return "the ungrammatical sentence is empty"
    if max(len(good), len(bad)) > LONGEST_SENTENCE:
        return f"a sentence is longer than {LONGEST_SENTENCE:,} characters"
    return ""
