"""Removing the bias of first-order guesses, by flipping the most suspect heads for real (a control variate)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .game import Scorer, score
from .guesses import Samples, flip

USUAL_BIAS = 0.15
"""Before any evidence, a guessed value is taken to be off by about this share of itself."""
TINY = 1e-12


@dataclass(frozen=True)
class Budget:
    always: int
    """So many heads, from the start, are always flipped."""
    count: int
    """And so many of the most suspect others."""
    flips: int
    pilot: int


def correct(
    scorer: Scorer, samples: Samples, width: float | None, budget: Budget, bend: Floats | None, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Terms `[samples, heads]` whose means are the values, and the bias that may be left in each value.

    The heads of the budget get about its number of real flips between them, drawn afresh after the pilot, which makes
    their terms unbiased. The other heads' guesses run low. They get the terms in `bend`, which estimate that error
    without flips. Without `bend` they are scaled by the median factor of the suspects. Either way they are taken to
    stray, for their size, as far as the suspects do.
    """
    terms, stakes = samples.terms, _stakes(samples)
    guessed, spread = terms.mean(0), _rms(terms)
    evidence = _screen(samples, scorer.n_items, width)
    if budget.pilot:
        evidence = np.maximum(evidence, _pilot(scorer, samples, width, budget.pilot, stakes, rng))
    always = min(budget.always, scorer.n_heads - 1)
    chosen = always + np.argsort(-(USUAL_BIAS * np.abs(guessed) + evidence)[always:], kind="stable")[: budget.count]
    heads = np.r_[np.arange(always), chosen]

    factors = samples.factors[:, heads]
    likely_miss = np.sqrt(np.abs(terms[:, heads]) / (spread[heads] + TINY) + stakes[:, None])
    chances = _chances(likely_miss * (spread + 3 * evidence + TINY)[heads] * (factors > 0), budget.flips)
    # One draw for each sample, so that its flips come together and share the layers below them.
    rows, columns = np.nonzero(rng.random((len(chances), 1)) < chances)
    misses = np.zeros(chances.shape)
    misses[rows, columns] = flip(scorer, samples, rows, heads[columns], width) - samples.guesses[rows, heads[columns]]
    corrections = factors * misses / np.maximum(chances, TINY)

    missed = corrections.mean(0)[always:]
    if bend is None:
        bend = terms * np.median(missed * guessed[chosen] / (guessed[chosen] ** 2 + TINY))
    size = np.abs(guessed) + spread / 4
    doubt = size * _rms((missed - bend.mean(0)[chosen]) / (size[chosen] + evidence[chosen] + TINY))
    doubt[heads] = 0
    corrected = terms + bend
    corrected[:, heads] = terms[:, heads] + corrections
    return corrected, doubt


def _rms(array: Floats) -> Floats:
    return np.asarray(np.sqrt((array**2).mean(0)))


def _stakes(samples: Samples) -> Floats:
    """How much hangs on each sample, about 1 on average. A guess of zero may be wrong, so none is left at zero."""
    lengths = _rms(samples.terms.T)
    return np.asarray(lengths / (_rms(lengths) + TINY) + 0.2 * samples.weights / samples.chances)


def _pilot(
    scorer: Scorer, samples: Samples, width: float | None, count: int, stakes: Floats, rng: np.random.Generator
) -> Floats:
    """Evidence of bias from flipping every head in a few samples: misses beyond the size of the guesses themselves."""
    chosen = rng.choice(len(stakes), min(count, int(np.count_nonzero(stakes))), False, stakes**2 / (stakes**2).sum())
    rows, heads = np.repeat(chosen, scorer.n_heads), np.tile(np.arange(scorer.n_heads), len(chosen))
    misses = samples.factors[rows, heads] * (flip(scorer, samples, rows, heads, width) - samples.guesses[rows, heads])
    typical = np.abs((misses / stakes[rows]).reshape(len(chosen), -1).mean(0))
    return np.asarray(np.maximum(typical - _rms(samples.terms), 0) / 2)


def _screen(samples: Samples, items: int, width: float | None) -> Floats:
    """Evidence of bias at no cost: where the scores with a head on and off differ by more than its guesses explain."""
    n, sizes = samples.on.shape[1], samples.on.sum(1)
    scores = score(samples.margins, width)
    trend = np.vander(sizes / n, 3)
    scores -= trend @ np.linalg.lstsq(trend, scores)[0]
    scores -= scores.reshape(-1, items).mean(0)[samples.items]
    centred = samples.on - sizes[:, None] / n
    weighted = centred * samples.weights[:, None]
    information = (weighted * centred).sum(0) + TINY
    slope, error = scores @ weighted / information, np.sqrt(scores**2 @ weighted**2) / information
    guessed = samples.terms.mean(0)
    # The slope leans on small sets, where heads matter more, so it may well be twice the value.
    beyond = np.maximum(np.minimum(guessed, 2 * guessed) - slope, slope - np.maximum(guessed, 2 * guessed))
    return np.asarray(np.maximum(beyond - 3 * error, 0))


def _chances(promise: Floats, total: float) -> Floats:
    """Chances in proportion to `promise`, none above 1, that add up to about `total`."""
    scale = total / promise.sum()
    for _ in range(10):
        scale *= total / np.minimum(scale * promise, 1).sum()
    return np.asarray(np.minimum(scale * promise, 1))
