"""The paper's estimator: truncated Monte Carlo walks with an empirical Bernstein stop."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..checks import check_between, check_count
from .game import Estimate, Scorer, item_variance, margins_of_all, score, smallest_set


@dataclass(frozen=True)
class Permutation:
    walks: int = 300
    delta: float = 0.1
    range: float | None = None
    """The range of a marginal, for the stop. Unless given: 1 for accuracy, and for margins that seen so far."""

    def __post_init__(self) -> None:
        check_count("The estimator's `walks`", self.walks)
        check_between("The estimator's `delta`", self.delta, 1e-300, 1)
        if self.range is not None:
            check_between("The estimator's `range`", self.range, 0, 1e6)

    def estimate(self, scorer: Scorer, width: float | None, rng: np.random.Generator) -> Estimate:
        """Switch heads off in random order until half are left, and credit each with the drop that it causes."""
        n = scorer.n_heads
        totals = np.zeros((scorer.n_items, n))
        squares, visits = np.zeros(n), np.zeros(n, int)
        settled: Bools = np.zeros(n, bool)
        walks, lowest, highest = 0, 0.0, 0.0
        # A walk reaches only half of the heads, so the cap waits until each has an error to report.
        while not settled.all() and (walks < self.walks or visits.min() < 2):
            heads, marginals = walk(scorer, width, rng, ~settled)
            totals[:, heads] += marginals.T
            squares[heads] += marginals.mean(1) ** 2
            visits[heads] += 1
            walks += 1
            lowest = float(marginals.mean(1).min(initial=lowest))
            highest = float(marginals.mean(1).max(initial=highest))
            reach = self.range if self.range is not None else highest - lowest if width is None else 1.0
            by_item = totals / np.maximum(visits, 1)
            variance = np.maximum(squares / np.maximum(visits, 1) - by_item.mean(0) ** 2, 0)
            settled = (self.bound(variance, np.maximum(visits, 1), reach) < np.abs(by_item.mean(0))) & (visits > 1)
        sampling = variance / (visits - 1)
        return Estimate(
            by_item, np.sqrt(sampling + item_variance(by_item)), np.sqrt(sampling), walks, not settled.all()
        )

    def bound(self, variance: Floats, visits: Ints, reach: float = 1.0) -> Floats:
        log = np.log(3 / self.delta)
        return np.asarray(np.sqrt(2 * variance * log / visits) + 3 * reach * log / visits)


def walk(scorer: Scorer, width: float | None, rng: np.random.Generator, wanted: Bools) -> tuple[Ints, Floats]:
    """The wanted heads that one walk reaches, and their marginals `[heads, items]`."""
    n = scorer.n_heads
    order = rng.permutation(n)
    steps = np.flatnonzero(wanted[order[: n - smallest_set(n)]])
    stops = np.union1d(steps, steps + 1)
    scores = score(margins_of_all(scorer, np.argsort(order) >= stops[:, None]), width)
    before = np.searchsorted(stops, steps)
    return order[steps], scores[before] - scores[before + 1]
