"""From the cells of a pair to the two sentences that a model is given."""

import unicodedata

import pandas as pd

from .handout import marks, starred, unmarked, unnumbered
from .task import LONGEST_SENTENCE


def checked(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The usable rows, with bare sentences. `notes` gets a line for each row that is left out or doubtful."""
    pairs, kept = [], []
    for source, one, other in zip(*(table[name].tolist() for name in ("source", "good", "bad")), strict=True):
        good, bad, fault = cleaned(one, other)
        if fault:
            notes.append(f"{source} is left out: {fault}.")
        elif good == bad:
            notes.append(f"{source} has the same sentence twice. It is kept, and counts as a wrong answer.")
        elif "\n" in one + other:
            notes.append(f"{source} has a line break in a sentence. Check that it is one pair.")
        pairs.append((good, bad))
        kept.append(not fault)
    return table.assign(good=[good for good, _ in pairs], bad=[bad for _, bad in pairs]).loc[kept]


def cleaned(good: str, bad: str) -> tuple[str, str, str]:
    """The bare sentences, and what is wrong with them, if anything."""
    bare = _bare(_tidy(good), _tidy(bad))
    return *bare, _fault(*bare) or "the grammatical sentence is starred" * starred(good.strip())


def _bare(good: str, bad: str) -> tuple[str, str]:
    """Without example numbers and judgements. Marks that both sentences begin with, as in a hashtag, are text."""
    if not starred(bad) and starred(unnumbered(bad)):
        good, bad = unnumbered(good), unnumbered(bad)
    return (good, bad) if marks(good) == marks(bad) else (unmarked(good), unmarked(bad))


def _tidy(sentence: str) -> str:
    """A line break or a hard space in a cell, or an accent typed as two characters, is no part of the grammar."""
    return unicodedata.normalize("NFC", " ".join(sentence.split()))


def _fault(good: str, bad: str) -> str:
    if not good or not bad:
        return f"the {'un' * bool(good)}grammatical sentence is empty"
    if max(len(good), len(bad)) > LONGEST_SENTENCE:
        return f"a sentence is longer than {LONGEST_SENTENCE:,} characters"
    return ""
