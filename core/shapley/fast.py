"""The default estimator: first-order guesses of every head's marginal at once, corrected by real flips."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..checks import check_between, check_count
from ..errors import HeadscopeError
from .correction import Budget, correct
from .game import Estimate, Scorer, item_variance
from .guesses import Samples, curvature, draw, guess

ROUND = 200
"""Samples between two looks at the error."""


@dataclass(frozen=True)
class Fast:
    """The defaults suit the `margin` game, whose guesses are steady."""

    least: int = 200
    most: int = 1600
    """Samples. A paradigm that needs more is marked as noisy."""
    agreement: float = 0.93
    """Sampling stops when two halves of the samples would correlate this well."""
    corrected: int = 12
    flips: int = 2400
    flips_per_sample: float = 3.0
    """The `corrected` heads share so many real flips for each sample, but no more than `flips`."""
    pilot: int = 0
    """In so many samples every head is flipped, to find those whose guesses are wrong. In the `margin` game that finds
    mostly rounding, and takes the flips from the largest heads."""
    first_layer: bool = True
    """Its heads are corrected besides. Their outputs can be so large that a slope says little about losing them."""
    balance: float = 2.0
    """How far heads that are off may be weighted up. At 1 there is a little less noise, and twice the bias."""
    extrapolate: bool = True
    """Whether to estimate, layer by layer, the bias that the balance leaves in the heads that are not flipped."""

    def __post_init__(self) -> None:
        for name in ("least", "most", "corrected", "flips"):
            check_count(f"The estimator's `{name}`", getattr(self, name))
        check_count("The estimator's `pilot`", self.pilot, least=0)
        if self.least > self.most:
            raise HeadscopeError(f"The estimator's `least` ({self.least}) may not exceed its `most` ({self.most}).")
        check_between("The estimator's `agreement`", self.agreement, 0, 1)
        check_between("The estimator's `flips_per_sample`", self.flips_per_sample, 0.01, 1e6)
        check_between("The estimator's `balance`", self.balance, 1, 100)

    def estimate(
        self,
        scorer: Scorer,
        width: float | None,
        rng: np.random.Generator,
        tell: Callable[[Samples], None] = lambda samples: None,
    ) -> Estimate:
        """`tell` is given the samples so far after each round."""
        passes = max(round(ROUND / scorer.n_items), 2)
        samples = guess(scorer, draw(scorer, passes, None, rng), width, self.balance, None, rng)
        tell(samples)
        while len(samples.items) < self.most and not self._precise(scorer, samples):
            samples += guess(scorer, draw(scorer, passes, samples, rng), width, self.balance, samples, rng)
            tell(samples)
        return self.finish(scorer, samples, width, rng)

    def finish(self, scorer: Scorer, samples: Samples, width: float | None, rng: np.random.Generator) -> Estimate:
        """From guesses to values. The samples must be whole passes over the items."""
        always = scorer.n_first if self.first_layer else 0
        flips = min(self.flips, math.ceil(self.flips_per_sample * len(samples.items)))
        bend = curvature(samples, scorer.n_first) if self.extrapolate else None
        terms, doubt = correct(scorer, samples, width, Budget(always, self.corrected, flips, self.pilot), bend, rng)
        by_item, sampling = _by_item(terms, scorer.n_items)
        se = np.sqrt(np.maximum(item_variance(by_item), sampling) + doubt**2)
        return Estimate(by_item, se, np.sqrt(sampling), len(terms), noisy=not self._precise(scorer, samples))

    def _precise(self, scorer: Scorer, samples: Samples) -> bool:
        by_item, sampling = _by_item(samples.terms, scorer.n_items)
        noise = sampling.mean()
        signal = by_item.mean(0).var() - noise
        # Each half has twice the noise of the whole.
        return len(samples.items) >= self.least and bool(signal >= self.agreement * (signal + 2 * noise))


def _by_item(terms: Floats, items: int) -> tuple[Floats, Floats]:
    """Each item's mean term `[items, heads]`, and the sampling variance of their mean."""
    passes = terms.reshape(-1, items, terms.shape[1])
    return passes.mean(0), passes.var(0, ddof=1).mean(0) / len(terms)


FOR_PAPER = Fast(least=600, most=3000, agreement=0.95, flips=1200, pilot=3, extrapolate=False)
"""Accuracy changes only near a margin of zero, so the paper's game needs more samples."""
FOR_PAPER_CAUSAL = replace(FOR_PAPER, most=1600, flips=3000, flips_per_sample=5)
"""With heads zeroed, guesses say little in a causal model's lower layers, so more of the time goes to real flips."""
