"""Removing the bias of first-order guesses, by flipping the most suspect heads for real (a control variate)."""

import numpy as np

from ..arrays import Floats
from .game import Game, score
from .guesses import Samples, flip

PILOT_SAMPLES = 3
USUAL_MISS = 0.3
"""Before any evidence, a guess is taken to miss by this share of its own size."""


def correct(
    game: Game, samples: Samples, width: float, count: int, flips: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Terms `[samples, heads]` whose means are the values, and the bias that may be left in each value.

    The terms of the `count` most suspect heads are unbiased. The other heads are taken to be guessed, for their size,
    as badly as those were.
    """
    factors = samples.factors
    terms = factors * samples.guesses
    stakes = _stakes(terms)
    suspicion = _suspicion(game, samples, width, stakes, rng)
    heads = np.argsort(-suspicion, kind="stable")[:count]

    size = terms[:, heads]
    promise = (np.abs(size) / (_rms(size) + 1e-12) + stakes[:, None]) * suspicion[heads] * (factors[:, heads] > 0)
    chances = _chances(promise, flips)
    rows, columns = np.nonzero(rng.random(chances.shape) < chances)
    flipped = heads[columns]
    misses = factors[rows, flipped] * (flip(game, samples, rows, flipped, width) - samples.guesses[rows, flipped])
    corrections = np.zeros(terms.shape)
    corrections[rows, flipped] = misses / chances[rows, columns]

    scale = _rms(terms)
    doubt = scale * _rms(corrections.mean(0)[heads]) / (_rms(scale[heads]) + 1e-12)
    doubt[heads] = 0
    return terms + corrections, doubt


def _rms(array: Floats) -> Floats:
    return np.asarray(np.sqrt((array**2).mean(0)))


def _stakes(terms: Floats) -> Floats:
    """How much hangs on each sample, at a root mean square of about 1."""
    stakes = _rms(terms.T)
    return np.asarray(stakes / (_rms(stakes) + 1e-12) + 0.05)


def _suspicion(game: Game, samples: Samples, width: float, stakes: Floats, rng: np.random.Generator) -> Floats:
    """How far each head's guesses may be off: by their size, by a pilot of real flips, and by the free screen."""
    factors = samples.factors
    terms = factors * samples.guesses
    kept = np.flatnonzero(np.isfinite(samples.chances))
    chosen = rng.choice(
        kept, min(PILOT_SAMPLES, len(kept)), replace=False, p=stakes[kept] ** 2 / (stakes[kept] ** 2).sum()
    )
    rows, heads = np.repeat(chosen, game.n_heads), np.tile(np.arange(game.n_heads), len(chosen))
    misses = factors[rows, heads] * (flip(game, samples, rows, heads, width) - samples.guesses[rows, heads])
    pilot = _rms((misses / stakes[rows]).reshape(len(chosen), -1))
    screened, error = _screen(samples, game.n_items, width)
    unexplained = np.maximum(np.abs(screened - terms.mean(0)) - 3 * error, 0)
    return np.asarray(USUAL_MISS * _rms(terms) + pilot / 2 + 5 * unexplained + 1e-12)


def _screen(samples: Samples, items: int, width: float) -> tuple[Floats, Floats]:
    """Coarse values that use no gradient, and their errors: the score with each head on against with it off."""
    n, sizes = samples.on.shape[1], samples.on.sum(1)
    scores = score(samples.margins, width)
    scores -= np.polynomial.Polynomial.fit(sizes, scores, min(2, len(set(sizes)) - 1))(sizes)
    scores -= scores.reshape(-1, items).mean(0)[samples.items]
    centred = samples.on - sizes[:, None] / n
    information = np.maximum((centred**2).sum(0), 1e-12)
    # Small sets are drawn more often and show larger effects, so the slope is weighted as the values are.
    weighted = centred * samples.weights[:, None]
    information = np.maximum((weighted * centred).sum(0), 1e-12)
    return scores @ weighted / information, np.sqrt(scores**2 @ weighted**2) / information


def _chances(promise: Floats, total: float) -> Floats:
    """Chances in proportion to `promise`, none above 1, that add up to `total`."""
    scale = total / promise.sum()
    for _ in range(10):
        scale *= total / np.minimum(scale * promise, 1).sum()
    return np.minimum(scale * promise, 1)
