"""The default estimator: first-order guesses of every head's marginal at once, corrected by real flips."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .correction import correct
from .game import Estimate, Game, item_variance
from .guesses import Samples, draw, guess

ROUND = 200
"""Samples between two looks at the error."""


@dataclass(frozen=True)
class Fast:
    least: int = 600
    most: int = 3000
    """Samples. A paradigm that needs more is marked as noisy."""
    agreement: float = 0.95
    """Sampling stops when two halves of the samples would correlate this well."""
    corrected: int = 12
    flips: int = 1200
    """So many heads get so many real flips between them."""
    first_layer: bool = True
    """Its heads are corrected besides. Their outputs can be so large that a slope says little about losing them."""
    balance: float = 2.0
    """How far heads that are off may be weighted up. At 1 there is a little less noise, and twice the bias."""

    def estimate(self, game: Game, width: float, rng: np.random.Generator) -> Estimate:
        passes = max(round(ROUND / game.n_items), 2)
        samples = guess(game, draw(game, passes, None, rng), width, self.balance, None, rng)
        while len(samples.items) < self.most and not self._precise(game, samples):
            samples += guess(game, draw(game, passes, samples, rng), width, self.balance, samples, rng)
        return self.finish(game, samples, width, rng)

    def finish(self, game: Game, samples: Samples, width: float, rng: np.random.Generator) -> Estimate:
        """From guesses to values. The samples must be whole passes over the items."""
        terms, doubt = correct(game, samples, width, game.n_first * self.first_layer, self.corrected, self.flips, rng)
        by_item, sampling = _by_item(terms, game.n_items)
        se = np.sqrt(np.maximum(item_variance(by_item), sampling) + doubt**2)
        return Estimate(by_item, se, np.sqrt(sampling), len(terms), noisy=not self._precise(game, samples))

    def _precise(self, game: Game, samples: Samples) -> bool:
        by_item, sampling = _by_item(samples.terms, game.n_items)
        noise = sampling.mean()
        signal = by_item.mean(0).var() - noise
        # Each half has twice the noise of the whole.
        return len(samples.items) >= self.least and bool(signal >= self.agreement * (signal + 2 * noise))


def _by_item(terms: Floats, items: int) -> tuple[Floats, Floats]:
    """Each item's mean term `[items, heads]`, and the sampling variance of their mean."""
    passes = terms.reshape(-1, items, terms.shape[1])
    return passes.mean(0), passes.var(0, ddof=1).mean(0) / len(terms)
