"""Forecasts of what switching off a part would cost the things that a lesion must spare.

They come from slopes that are taken once, in the whole model. Each is a share of what a selective lesion may cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .slopes import Slopes, typical_size
from .verdict import MOST_LOSS_ELSEWHERE, MOST_PERPLEXITY_RISE

OWN_SHARE = 0.5
"""Parts that cancel each other on a few items may not on others. So half of its harm is what a part does alone."""


@dataclass(frozen=True)
class Spared:
    """Items whose margins must stay as they are. Harm grows with their mean drop, and with the square of each drop."""

    drops: Floats
    """`[items, parts]`."""
    per_mean: float
    per_square: float

    @classmethod
    def phenomenon(cls, whole: Slopes, among: int) -> Spared:
        """One of so many phenomena. The factors are the expansion of a normal curve of margins that is 84% right."""
        size, allowed = typical_size(whole.margins), MOST_LOSS_ELSEWHERE * among
        return cls(whole.drops, 0.35 / size / allowed, 0.25 / size**2 / allowed)

    @classmethod
    def fluency(cls, whole: Slopes, tokens: int) -> Spared:
        """Sentences of ordinary text. Squared slopes of log-probabilities estimate their curvature (Fisher's rule)."""
        factor = len(whole.margins) / tokens / float(np.log1p(MOST_PERPLEXITY_RISE))
        return cls(whole.drops, factor, factor / 2)


class Harm:
    """The harm that each part would add to that of the parts that are off so far."""

    def __init__(self, spared: Sequence[Spared], parts: int) -> None:
        self._spared = spared
        self._means = [each.drops.mean(0) for each in spared]
        self._squares = [np.square(each.drops).mean(0) for each in spared]
        self._dropped = [np.zeros(len(each.drops), np.float32) for each in spared]
        self.alone: Floats = np.zeros(parts)
        """`[parts]`: the harm of each with no other off."""
        for each, mean, square in zip(spared, self._means, self._squares, strict=True):
            self.alone += each.per_mean * np.maximum(mean, 0) + each.per_square * square

    def of(self, candidates: Ints) -> Floats:
        added = np.zeros(len(candidates))
        for each, mean, square, dropped in zip(self._spared, self._means, self._squares, self._dropped, strict=True):
            so_far = dropped.mean()
            added += each.per_mean * (np.maximum(so_far + mean[candidates], 0) - max(so_far, 0))
            added += each.per_square * (square[candidates] + 2 * dropped @ each.drops[:, candidates] / len(dropped))
        return OWN_SHARE * self.alone[candidates] + (1 - OWN_SHARE) * np.maximum(added, 0)

    def switch_off(self, part: int) -> None:
        for each, dropped in zip(self._spared, self._dropped, strict=True):
            dropped += each.drops[:, part]
