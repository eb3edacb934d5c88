"""Is `fast` right? Against real flips of every head on the same masks; and half precision against fp32."""

from dataclasses import dataclass

import numpy as np

from headscope.core import Fast, paths
from headscope.core.analysis.maps import correlations
from headscope.core.arrays import Bools, Floats, Ints
from headscope.core.data.suites import open_suite
from headscope.core.models import checkpoints
from headscope.core.models.classifier import Classifier
from headscope.core.models.hardware import Hardware
from headscope.core.models.judge import ItemGame
from headscope.core.models.likelihood import Likelihood
from headscope.core.pipelines import masks
from headscope.core.pipelines.lab import checkpoint_of, judge_key, shared_lab
from headscope.core.pipelines.plan import FAST_FOR_CAUSAL
from headscope.core.seeds import digest, generator
from headscope.core.shapley.fast import ROUND
from headscope.core.shapley.game import Estimate, score
from headscope.core.shapley.guesses import draw, guess, marginal_factors

from .common import BERT, attribution_game, show

PARADIGMS = ("anaphor_gender_agreement", "npi_present_1", "wh_island")
LIKELIHOODS = (
    ("openai-community/gpt2", "anaphor_gender_agreement", 100),
    ("openai-community/gpt2", "wh_island", 100),
    ("distilbert/distilbert-base-uncased", "anaphor_gender_agreement", 50),
)
PASSES = 6
SEEDS = 20


@dataclass
class Recording:
    """The real model's answers on some masks and on every flip of them, as a game that can be played again for free."""

    items: Ints
    on: Bools
    weights: Floats
    base: Floats
    slopes: Floats
    flipped: Floats
    n_items: int
    n_heads: int
    n_first: int
    estimator: Fast

    def _rows(self, items: Ints, on: Bools) -> tuple[Ints, Bools]:
        candidates = items[:, None] + self.n_items * np.arange(PASSES)
        differences = self.on[candidates] != on[:, None]
        nearest = differences.sum(2).argmin(1)
        return candidates[np.arange(len(items)), nearest], differences[np.arange(len(items)), nearest]

    def margins(self, items: Ints, on: Bools) -> Floats:
        rows, changed = self._rows(items, on)
        return np.where(changed.any(1), self.flipped[rows, changed.argmax(1)], self.base[rows])

    def gradients(self, items: Ints, on: Bools) -> tuple[Floats, Floats]:
        rows = self._rows(items, on)[0]
        return self.base[rows], self.slopes[rows]

    def real_terms(self, width: float = BERT.settings.width) -> Floats:
        change = score(self.flipped, width) - score(self.base[:, None], width)
        return np.asarray(
            np.where(self.on, -change, change)
            * marginal_factors(self.on, self.estimator.balance)
            * self.weights[:, None]
        )

    def fast(self, seed: int) -> Estimate:
        """The default estimator, made to use these masks."""
        rng, width = generator("fidelity", seed), BERT.settings.width
        first, rest = ((self.items[p], self.on[p], self.weights[p]) for p in np.split(np.arange(len(self.on)), [ROUND]))
        samples = guess(self, first, width, self.estimator.balance, None, rng)
        return self.estimator.finish(
            self, samples + guess(self, rest, width, self.estimator.balance, samples, rng), width, rng
        )

    def squared_bias(self) -> float:
        """Of the default estimator, as a mean over heads. What the seeds' own noise adds to it is taken off."""
        runs = np.array([self.fast(seed).values for seed in range(SEEDS)])
        misses = (runs.mean(0) - self.real_terms().mean(0)) ** 2 - runs.var(0, ddof=1) / SEEDS
        return max(float(misses.mean()), 0)


def record(paradigm: str) -> Recording:
    return _record(attribution_game(paradigm), paradigm, judge_key(BERT), Fast())


def record_likelihood(model: str, paradigm: str, pairs: int) -> Recording:
    checkpoint = checkpoints.find(model)
    items = open_suite("blimp").paradigm(paradigm).items("attribution")[:pairs]
    return _record(
        ItemGame(Likelihood(checkpoint, shared_lab().hardware), items),
        paradigm,
        checkpoint.hash_weights(),
        FAST_FOR_CAUSAL if checkpoint.causal else Fast(),
    )


def _record(game: ItemGame, paradigm: str, judge: str, estimator: Fast) -> Recording:
    """The flips take minutes, so they are kept in HEADSCOPE_HOME."""
    items, on, weights = draw(game, PASSES, None, generator("fidelity", paradigm))
    kept = paths.home() / "benchmarks" / f"{digest(paradigm, judge, shared_lab().hardware, on.tobytes())}.npz"
    if not kept.is_file():
        every = np.eye(game.n_heads, dtype=bool)
        flips = [game.margins(np.full(game.n_heads, item), row ^ every) for item, row in zip(items, on, strict=True)]
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, base=game.margins(items, on), slopes=game.gradients(items, on)[1], flipped=flips)
    return Recording(
        items,
        on,
        weights,
        **np.load(kept),
        n_items=game.n_items,
        n_heads=game.n_heads,
        n_first=game.n_first,
        estimator=estimator,
    )


def against_flips(paradigm: str, recording: Recording) -> dict[str, object]:
    real, runs = recording.real_terms().mean(0), [recording.fast(seed) for seed in range(SEEDS)]
    largest = np.argsort(-np.abs(real))[:10]
    sums = np.array([run.values[largest].sum() / real[largest].sum() - 1 for run in runs])
    misses = np.array([np.abs(run.values - real) / run.se for run in runs])
    return {
        "paradigm": paradigm,
        "ten largest, % off: mean": 100 * sums.mean(),
        "sd": 100 * sums.std(),
        "worst": 100 * np.abs(sums).max(),
        "worst head, in se: median run": np.median(misses.max(1)),
        "% of heads past 1.96 se": 100 * (misses > 1.96).mean(),
    }


def against_hard_accuracy(paradigm: str, recording: Recording) -> dict[str, object]:
    """What smoothing changes. Both sides are real flips, and the hard side is the noisier."""
    smooth, hard = recording.real_terms(), recording.real_terms(0)
    largest = np.argsort(-np.abs(smooth.mean(0)))[:10]
    return {
        "paradigm": paradigm,
        "r": float(correlations(smooth.mean(0), hard.mean(0))),
        "ten largest, smooth / hard": smooth[:, largest].sum() / hard[:, largest].sum(),
        "variance, hard / smooth": hard.var(0).sum() / smooth.var(0).sum(),
    }


def against_fp32() -> list[dict[str, object]]:
    """Ten development pairs of every paradigm, with all heads on and with its top ten off."""
    suite, rows = open_suite("blimp"), []
    chosen = {name: suite.paradigm(name).items("development")[:10] for name in suite.select()}
    items = [item for each in chosen.values() for item in each]
    games = [
        ItemGame(
            Classifier(checkpoint_of(BERT), BERT.adapter, Hardware(shared_lab().hardware.device, precision)), items
        )
        for precision in ("bf16", "fp32")
    ]
    for n in (0, 10):
        on = np.repeat(BERT.grid.on([masks.choose(BERT, name, "top", n) for name in chosen]), 10, axis=0)
        half, full = (game.margins(np.arange(len(items)), on) for game in games)
        rows.append({"heads off": n, "pairs": len(items), "% same decision": 100 * ((half > 0) == (full > 0)).mean()})
    return rows


if __name__ == "__main__":
    recordings = [(name, record(name)) for name in PARADIGMS]
    show(
        f"fast against real flips on {100 * PASSES} masks, {SEEDS} seeds", [against_flips(*each) for each in recordings]
    )
    likelihoods = [against_flips(f"{case[0]}: {case[1]}", record_likelihood(*case)) for case in LIKELIHOODS]
    show("The same for the likelihood judge", likelihoods)
    show("Smoothed against hard accuracy", [against_hard_accuracy(*each) for each in recordings])
    show("bf16 against fp32", against_fp32())
