"""Items and paradigms. Splits and pairings depend only on a paradigm's name and sentences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Ints
from ..errors import HeadscopeError
from ..seeds import fixed_order

type Split = Literal["training", "development", "attribution", "all"]
type Span = tuple[int, int]
"""The first character of a stretch of text, and the one after its last."""

TRAINING_PAIRS = 800
HELD_OUT_PAIRS = 100
LONGEST_SENTENCE = 5000
"""Characters. A model's own limit in tokens is checked too, but that needs its tokenizer."""
FEWEST_PAIRS = 10
"""A paradigm with fewer is marked as too small to say anything."""
SMALLEST_SPLIT = 200
"""A paradigm with fewer pairs is not split: all of them serve for attribution and for pruning, cross-fitted."""


@dataclass(frozen=True, slots=True)
class Term:
    """The log-probability of a region of a sentence, times a weight."""

    sentence: str
    weight: float
    region: Span | None = None
    """None leaves the choice to the judge: the whole sentence or, under `cloze`, the words that differ."""


@dataclass(frozen=True, slots=True)
class Item:
    """Sentences that are compared. Its margin is the sum of its terms, and grammar predicts that this is positive."""

    terms: tuple[Term, ...]
    good_first: bool = True
    """The order in which a classifier sees a pair, where it sees only one."""

    @classmethod
    def pair(cls, good: str, bad: str, good_first: bool = True) -> Item:
        return cls((Term(good, 1), Term(bad, -1)), good_first)

    @property
    def is_pair(self) -> bool:
        return [term.weight for term in self.terms] == [1, -1]

    @property
    def sentences(self) -> list[str]:
        """Each of them once."""
        return list(dict.fromkeys(term.sentence for term in self.terms))

    @property
    def good(self) -> str:
        return self._sides[0]

    @property
    def bad(self) -> str:
        return self._sides[1]

    @property
    def shown(self) -> tuple[str, str]:
        """What a classifier reads. It would judge the whole sentences, whatever regions they have."""
        if any(term.region not in (None, (0, len(term.sentence))) for term in self.terms):
            raise HeadscopeError("A classifier needs minimal pairs of whole sentences, and these items have regions.")
        return (self.good, self.bad) if self.good_first else (self.bad, self.good)

    @property
    def _sides(self) -> tuple[str, str]:
        if not self.is_pair:
            raise HeadscopeError("This needs minimal pairs, and these items compare more than two sentences.")
        return self.terms[0].sentence, self.terms[1].sentence


@dataclass(frozen=True)
class Paradigm:
    name: str
    phenomenon: str
    listed: tuple[Item, ...]
    """In the order of the suite's file."""

    @property
    def size(self) -> int:
        return len(self.listed)

    @property
    def is_split(self) -> bool:
        return self.size >= SMALLEST_SPLIT

    @property
    def has_pairs(self) -> bool:
        return all(item.is_pair for item in self.listed)

    @cached_property
    def good(self) -> tuple[str, ...]:
        return tuple(item.good for item in self.listed)

    @cached_property
    def bad(self) -> tuple[str, ...]:
        return tuple(item.bad for item in self.listed)

    def rows(self, split: Split) -> Ints:
        """Positions of a split's items in the paradigm, in shuffled order."""
        return self._order[part(self.size, split)]

    @cached_property
    def _order(self) -> Ints:
        return fixed_order(self.size, "split", self.name)

    def items(self, split: Split, *, permuted: bool = False) -> list[Item]:
        """The split's items, half of them with the good sentence first.

        `permuted` gives each good sentence another pair's bad one, as the paper does to train and attribute.
        """
        rows = self.rows(split)
        if not permuted:
            return [Item(self.listed[row].terms, place % 2 == 0) for place, row in enumerate(rows)]
        # The rows are shuffled already, so a neighbour is a random partner. Where the halves prune each other, the
        # partner comes from the same half.
        groups = np.zeros(len(rows), int) if self.is_split else self.halves[: len(rows)]
        partners = rows.copy()
        for group in (0, 1):
            partners[groups == group] = np.roll(rows[groups == group], 1)
        return [
            Item.pair(self.good[row], self.bad[partner], place % 2 == 0)
            for place, (row, partner) in enumerate(zip(rows, partners, strict=True))
        ]

    @cached_property
    def halves(self) -> Ints:
        """The half (0 or 1) that each attribution item is in, for cross-fitting.

        Items that share a sentence are in one half, unless they are so entangled that the other would be nearly empty.
        """
        items = self.items("attribution")
        group = np.arange(len(items))
        first_with: dict[str, int] = {}
        for place, item in enumerate(items):
            linked = group[[first_with.setdefault(sentence, place) for sentence in item.sentences]]
            group[np.isin(group, [*linked, place])] = linked.min(initial=place)
        by_place = folds(len(items))
        grouped = by_place[group]
        if not _fairly_even(grouped):
            grouped = np.unique(group, return_inverse=True)[1] % 2
        return grouped if _fairly_even(grouped) else by_place


def _fairly_even(halves: Ints) -> bool:
    return bool(0.2 <= halves.mean() <= 0.8)


def part(size: int, split: Split) -> slice:
    """Where a split lies among a paradigm's shuffled items."""
    if split == "all" or size < SMALLEST_SPLIT:
        return slice(0 if split == "training" else None)
    held = min(HELD_OUT_PAIRS, size // 8 * 2)
    start = held * ["attribution", "development", "training"].index(split)
    return slice(start, start + (TRAINING_PAIRS if split == "training" else held))


def folds(size: int) -> Ints:
    """Two halves of some items, by their places alone. Both halves have both orders."""
    return np.arange(size) // 2 % 2
