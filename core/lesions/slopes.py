"""What a search knows about a model: margins, and how each part bears on them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Bools, Floats, Ints


class Scorer(Protocol):
    """Items and masks in; margins out. Row `i` pairs `items[i]` with the parts that are on in `on[i]`."""

    n_items: int

    def margins(self, items: Ints, on: Bools) -> Floats:
        """`[rows]`, positive where the judge is right."""
        ...

    def verdicts(self, items: Ints, on: Bools) -> Floats:
        """`[some, rows]`. The first are the margins, with what may be rounding set to zero."""
        ...

    def gradients(self, items: Ints, on: Bools) -> tuple[Floats, Floats]:
        """The margins, and `[rows, parts]`: the slope of each in each part's gate."""
        ...


@dataclass(frozen=True)
class Slopes:
    margins: Floats
    """`[items]`."""
    drops: Floats
    """`[items, parts]`: to first order, how far each margin falls when one part goes off."""

    @classmethod
    def of(cls, scorer: Scorer, items: Ints, on: Bools) -> Slopes:
        """`on` is `[parts]`, the same for every item."""
        return cls(*scorer.gradients(items, for_each(items, on)))


def for_each(items: Ints, on: Bools) -> Bools:
    return np.broadcast_to(on, (len(items), on.shape[-1]))


def accuracy(margins: Floats) -> float:
    """A margin of zero is a coin toss."""
    return float(0.5 + 0.5 * np.sign(margins).mean())


def typical_size(margins: Floats) -> float:
    """The unit in which margins are compared: some phenomena's are ten times as large as others'."""
    return max(float(np.sqrt(np.mean(np.square(margins)))), 1e-6)
