"""Samples for the fast estimator: each has its own item and mask, and a first-order guess of every head's marginal."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from .game import Scorer, random_sets, score, smallest_set

BACKWARD_COST = 2.5
"""A forward and backward pass, in forward passes."""
LEAST_CHANCE = 0.1
"""No sample is less likely than this to get a backward pass, so no weight is huge."""
FULL_BALANCE = 8
"""It leaves about a twentieth of the bias that no balance has. A higher one adds more noise than that is worth."""
type Drawn = tuple[Ints, Bools, Floats]
"""Items, masks and weights."""


@dataclass(frozen=True)
class Samples:
    items: Ints
    on: Bools
    weights: Floats
    """Undo the uneven drawing of set sizes."""
    shares: Floats
    """`[samples, heads]`: see `marginal_factors`."""
    margins: Floats
    chances: Floats
    """Of getting a backward pass; infinite where the sample got none, so that dividing by it leaves the sample out."""
    guesses: Floats
    """`[samples, heads]`: the score with the head on, less the score with it off."""

    def __add__(self, other: Samples) -> Samples:
        return Samples(*(np.concatenate([getattr(each, f.name) for each in (self, other)]) for f in fields(self)))

    @cached_property
    def terms(self) -> Floats:
        """`[samples, heads]`: their means are the guessed values."""
        return self.factors * self.guesses

    @cached_property
    def factors(self) -> Floats:
        """`[samples, heads]`: what turns a marginal into an unbiased term of its head's value."""
        return np.asarray(self.shares * (self.weights / self.chances)[:, None])


def marginal_factors(on: Bools, balance: float) -> Floats:
    """For set sizes uniform on `m .. n`. A head that is on in a set of size `m` joins too small a set to count.

    A guess is the slope at one end of the gate's range, and errs by the curvature: one way from a head that is on, the
    other way from one that is off. Giving both the same weight cancels that, as the trapezoid rule does. Heads are off
    less often, and their weight may rise to `balance` times its own. Real marginals stay unbiased at any balance.
    """
    n, sizes = on.shape[1], on.sum(1, keepdims=True)
    m, seen_on = smallest_set(n), (sizes - on + 1) / (n + 1)
    when_off = np.minimum(0.5 / (1 - seen_on), balance)
    sides = np.where(on, (1 - when_off * (1 - seen_on)) / seen_on, when_off)
    return np.asarray(sides * ~(on & (sizes == m)) * (n * (n - m + 1) / ((n + 1) * (n - m))))


def curvature(samples: Samples, per_layer: int) -> Floats:
    """Terms `[samples, heads]` whose means are what the curvature of the score still takes from the guesses.

    That is how far a nearly full balance would move them. For one head this is too noisy. It is summed over each layer,
    and shared out by the size of the heads' guesses.
    """
    factors = marginal_factors(samples.on, FULL_BALANCE) * (samples.weights / samples.chances)[:, None]
    left = factors * samples.guesses - samples.terms
    layers = np.arange(left.shape[1]) // per_layer
    same_layer, size = layers[:, None] == layers, np.sqrt((samples.terms**2).mean(0))
    return np.asarray(left @ same_layer * size / (size @ same_layer + 1e-12))


def draw(scorer: Scorer, passes: int, past: Samples | None, rng: np.random.Generator) -> Drawn:
    """Some passes over the items. Set sizes are drawn by how much they have mattered."""
    n = scorer.n_heads
    sizes = np.arange(smallest_set(n), n + 1)
    chances = np.linspace(1, 0.2, len(sizes))
    if past is not None:
        bins = np.arange(len(sizes)) * 6 // len(sizes)
        typical = _typical(past, bins[past.on.sum(1) - sizes[0]], 6)[bins]
        chances = typical + 0.1 * typical.mean() + 1e-12
    chances /= chances.sum()
    drawn = rng.choice(len(sizes), passes * scorer.n_items, p=chances)
    items = np.tile(np.arange(scorer.n_items), passes)
    return items, random_sets(sizes[drawn], n, rng), 1 / (len(sizes) * chances[drawn])


def guess(
    scorer: Scorer, drawn: Drawn, width: float | None, balance: float, past: Samples | None, rng: np.random.Generator
) -> Samples:
    """Score every sample, and take gradients where the past suggests that a flip could change the score."""
    items, on, weights = drawn
    if past is not None and _screening_pays(past):
        margins = scorer.margins(items, on)
        chances = _backward_chances(_expected_sizes(margins, weights, past))
        kept = rng.random(len(items)) < chances
        slopes = scorer.gradients(items[kept], on[kept])[1]
    else:
        (margins, slopes), chances, kept = scorer.gradients(items, on), np.ones(len(items)), np.ones(len(items), bool)
    guesses, step = np.zeros(on.shape), np.where(on[kept], -1, 1)
    guesses[kept] = step * (score(margins[kept, None] + step * slopes, width) - score(margins[kept, None], width))
    return Samples(items, on, weights, marginal_factors(on, balance), margins, np.where(kept, chances, np.inf), guesses)


def flip(scorer: Scorer, samples: Samples, rows: Ints, heads: Ints, width: float | None) -> Floats:
    """The real marginals of these heads in these samples."""
    on = samples.on[rows]
    on[np.arange(len(rows)), heads] ^= True
    change = score(scorer.margins(samples.items[rows], on), width) - score(samples.margins[rows], width)
    return np.where(samples.on[rows, heads], -change, change)


def _typical(past: Samples, bins: Ints, count: int) -> Floats:
    """The root-mean-square length of the guesses in each bin."""
    energy = (past.guesses**2).sum(1) / past.chances
    # Each bin gets one average sample besides its own, so that none is empty or written off.
    totals, counts = np.bincount(bins, energy, count) + energy.mean(), np.bincount(bins, None, count) + 1
    return np.asarray(np.sqrt(totals / counts))


def _expected_sizes(margins: Floats, weights: Floats, past: Samples) -> Floats:
    """How large each sample's terms will be, if it is like past ones of a similar margin."""
    edges = np.quantile(np.abs(past.margins), np.arange(1, 8) / 8)
    typical = _typical(past, np.searchsorted(edges, np.abs(past.margins)), 8)
    return np.asarray(weights * typical[np.searchsorted(edges, np.abs(margins))] + 1e-12)


def _screening_pays(past: Samples) -> bool:
    """Whether a forward pass to choose the backward ones gives less variance for its cost than taking them all."""
    size = _expected_sizes(past.margins, past.weights, past)
    chances = _backward_chances(size)
    return bool((1 + BACKWARD_COST * chances.mean()) * (size**2 / chances).mean() < BACKWARD_COST * (size**2).mean())


def _backward_chances(size: Floats) -> Floats:
    """The chances that minimise variance times cost."""
    chances = np.ones(len(size))
    for _ in range(10):
        cost, variance = 1 + BACKWARD_COST * chances.mean(), (size**2 / chances).mean()
        chances = np.clip(size * np.sqrt(cost / (BACKWARD_COST * variance)), LEAST_CHANCE, 1)
    return chances
