"""The cloze judge: a masked model's pseudo-log-likelihood of only the words in which the sentences differ."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ...data.pairing import shared_start
from ...data.task import Item
from ..checkpoints import Checkpoint
from ..hardware import Hardware
from ..sequences import Ids, Scored
from .likelihood import Likelihood


class Cloze(Likelihood):
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware, adapter: Path | None = None) -> None:
        checkpoint.require_encoder()
        super().__init__(checkpoint, hardware, adapter)

    def scored(self, item: Item) -> list[Scored]:
        terms = super().scored(item)
        if any(term.region is not None for term in item.terms):
            return terms
        words = [[list(places) for _, places in groupby(term.places, term.words.__getitem__)] for term in terms]
        spelt = [[tuple(term.ids[at] for at in word) for word in own] for term, own in zip(terms, words, strict=True)]
        before, after = common_ends(spelt)
        return [
            replace(term, places=[*word for word in own[before : len(own) - after]])
            for term, own in zip(terms, words, strict=True)
        ]


def common_ends(sentences: Sequence[Sequence[Ids]]) -> tuple[int, int]:
    """How many words all sentences begin with, and how many they end with.

    If that leaves one of them with no word between, the next word is taken in, or at the end the one before.
    """
    shortest = min(map(len, sentences))
    before = shared_start(sentences)
    after = min(shared_start([words[::-1] for words in sentences]), shortest - before)
    if before + after < shortest:
        return before, after
    return (before, after - 1) if after else (max(before - 1, 0), 0)
