"""What an estimator is given and what it returns.

With `n` heads and `m = ceil(n / 2)`, a head's value is its mean marginal contribution to the mean credit, over sets
of other heads whose size is uniform on `m .. n-1`.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Bools, Floats, Ints


class Scorer(Protocol):
    """Items and masks in; margins out. Row `i` pairs `items[i]` with the heads that are on in `on[i]`."""

    n_items: int
    n_heads: int
    n_first: int
    """So many heads, from the start, are the first layer's."""

    def margins(self, items: Ints, on: Bools) -> Floats:
        """`[rows]`, positive where the judge is right."""
        ...

    def gradients(self, items: Ints, on: Bools) -> tuple[Floats, Floats]:
        """The margins, and `[rows, heads]`: the slope of each in each head's gate."""
        ...


@dataclass(frozen=True)
class Estimate:
    by_item: Floats
    """`[items, heads]`. The values are its column means."""
    se: Floats
    """Covers sampling, the choice of items, and any bias that was not removed."""
    sampling_se: Floats
    """The part of `se` that another seed would show."""
    samples: int
    noisy: bool
    """The estimator stopped at its cap, not at its target."""

    @property
    def values(self) -> Floats:
        return np.asarray(self.by_item.mean(0))


def smallest_set(heads: int) -> int:
    return (heads + 1) // 2


def score(margins: Floats, width: float | None) -> Floats:
    """Credit for each margin: itself if there is no width, else a sigmoid, or at 0 a step that gives a tie nothing."""
    if width is None:
        return np.array(margins, float)
    if width == 0:
        return (margins > 0).astype(float)
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(margins, float) / (2 * width)))


def random_sets(sizes: Ints, heads: int, rng: np.random.Generator) -> Bools:
    """`[len(sizes), heads]`: one uniformly drawn set of each size."""
    return rng.permuted(np.arange(heads) < sizes[:, None], axis=1)


def margins_of_all(scorer: Scorer, on: Bools) -> Floats:
    """`[masks, items]`: every item under every mask."""
    items = np.tile(np.arange(scorer.n_items), len(on))
    return scorer.margins(items, np.repeat(on, scorer.n_items, axis=0)).reshape(len(on), scorer.n_items)


def item_variance(by_item: Floats) -> Floats:
    """The squared standard error of a mean over items (the first axis)."""
    return np.asarray(by_item.var(0) / max(len(by_item) - 1, 1))


def sum_check(scorer: Scorer, estimate: Estimate, width: float | None, rng: np.random.Generator) -> tuple[float, float]:
    """What the values should add up to, and the standard error of their sum's distance from that.

    The identity is `n / (n-m) * (credit with all heads - mean credit with m)`, measured here on fresh masks.
    """
    n, m = scorer.n_heads, smallest_set(scorer.n_heads)
    repeats = -(-100 // scorer.n_items)
    items = np.tile(np.arange(scorer.n_items), repeats)
    halved = score(scorer.margins(items, random_sets(np.full(len(items), m), n, rng)), width).reshape(repeats, -1)
    whole = score(margins_of_all(scorer, np.ones((1, n), bool))[0], width)
    expected = n / (n - m) * (whole - halved.mean(0))
    return float(expected.mean()), float(np.sqrt(item_variance(estimate.by_item.sum(1) - expected)))
