"""The paper's task: which of two sentences is grammatical? Splits and pairings depend on the paradigm's name alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Ints
from ..seeds import fixed_order

Split = Literal["training", "development", "attribution", "all"]

TRAINING_PAIRS = 800
HELD_OUT_PAIRS = 100
LONGEST_SENTENCE = 5000
"""Characters. A model's own limit in tokens is checked too, but that needs its tokenizer."""
FEWEST_PAIRS = 10
"""A paradigm with fewer is marked as too small to say anything."""
SMALLEST_SPLIT = 200
"""A paradigm with fewer pairs is not split: all of them serve for attribution and for pruning, cross-fitted."""


@dataclass(frozen=True)
class Item:
    """One question for the judge."""

    good: str
    bad: str
    good_first: bool = True

    @property
    def shown(self) -> tuple[str, str]:
        return (self.good, self.bad) if self.good_first else (self.bad, self.good)


@dataclass(frozen=True)
class Paradigm:
    name: str
    phenomenon: str
    good: tuple[str, ...]
    bad: tuple[str, ...]

    @property
    def is_split(self) -> bool:
        return len(self.good) >= SMALLEST_SPLIT

    def rows(self, split: Split) -> Ints:
        """Positions of a split's pairs in the paradigm, in shuffled order."""
        return self._order[part(len(self.good), split)]

    @cached_property
    def _order(self) -> Ints:
        return fixed_order(len(self.good), "split", self.name)

    def items(self, split: Split, *, permuted: bool = False) -> list[Item]:
        """The split's pairs, half of them with the good sentence first.

        `permuted` gives each good sentence another pair's bad one, as the paper does to train and attribute.
        """
        rows = self.rows(split)
        # The rows are shuffled already, so a neighbour is a random partner, and never the pair's own.
        partners = np.roll(rows, 1) if permuted else rows
        return [
            Item(self.good[row], self.bad[partner], good_first=position % 2 == 0)
            for position, (row, partner) in enumerate(zip(rows, partners, strict=True))
        ]


def part(size: int, split: Split) -> slice:
    """Where a split lies among a paradigm's shuffled pairs."""
    if split == "all" or size < SMALLEST_SPLIT:
        return slice(0 if split == "training" else None)
    held = min(HELD_OUT_PAIRS, size // 8 * 2)
    start = held * ["attribution", "development", "training"].index(split)
    return slice(start, start + (TRAINING_PAIRS if split == "training" else held))


def folds(size: int) -> Ints:
    """The half (0 or 1) that each of a split's items is in for cross-fitting. Both halves have both orders."""
    return np.arange(size) // 2 % 2
