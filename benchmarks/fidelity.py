"""Is `fast` right? Against real flips of every head on the same masks; and half precision against fp32."""

import argparse
from dataclasses import dataclass

import numpy as np

from headscope.core import Fast, paths
from headscope.core.analysis.maps import correlations
from headscope.core.arrays import Bools, Floats, Ints
from headscope.core.live.lab import shared_lab
from headscope.core.models.hardware import Hardware
from headscope.core.models.scorer import ItemScorer
from headscope.core.seeds import digest, generator
from headscope.core.shapley.fast import ROUND
from headscope.core.shapley.game import Estimate, score
from headscope.core.shapley.guesses import draw, guess, marginal_factors
from headscope.core.studies import masks
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.library import Library

from .common import BERT, BERT_MLM, BERT_PAPER, GPT2, Rows, attribution_scorer, show

STUDIES = (GPT2, BERT_MLM, BERT, BERT_PAPER)
PARADIGMS = ("anaphor_gender_agreement", "npi_present_1", "wh_island")
SEEDS = 20


@dataclass
class Recording:
    """The real model's answers on some masks and on every flip of them, as a scorer that costs nothing."""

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
    width: float | None

    def _rows(self, items: Ints, on: Bools) -> tuple[Ints, Bools]:
        candidates = items[:, None] + self.n_items * np.arange(len(self.items) // self.n_items)
        differences = self.on[candidates] != on[:, None]
        nearest = differences.sum(2).argmin(1)
        return candidates[np.arange(len(items)), nearest], differences[np.arange(len(items)), nearest]

    def margins(self, items: Ints, on: Bools) -> Floats:
        rows, changed = self._rows(items, on)
        return np.where(changed.any(1), self.flipped[rows, changed.argmax(1)], self.base[rows])

    def gradients(self, items: Ints, on: Bools) -> tuple[Floats, Floats]:
        rows = self._rows(items, on)[0]
        return self.base[rows], self.slopes[rows]

    def real_terms(self, width: float | None) -> Floats:
        change = score(self.flipped, width) - score(self.base[:, None], width)
        return np.asarray(
            np.where(self.on, -change, change)
            * marginal_factors(self.on, self.estimator.balance)
            * self.weights[:, None]
        )

    def fast(self, seed: int) -> Estimate:
        """The default estimator, made to use these masks."""
        rng, balance = generator("fidelity", seed), self.estimator.balance
        samples = None
        for part in np.split(np.arange(len(self.on)), len(self.on) // ROUND):
            more = guess(self, (self.items[part], self.on[part], self.weights[part]), self.width, balance, samples, rng)
            samples = samples + more if samples else more
        assert samples is not None
        return self.estimator.finish(self, samples, self.width, rng)

    def squared_bias(self) -> float:
        """Of the default estimator, as a mean over heads. What the seeds' own noise adds to it is taken off."""
        runs = np.array([self.fast(seed).values for seed in range(SEEDS)])
        misses = (runs.mean(0) - self.real_terms(self.width).mean(0)) ** 2 - runs.var(0, ddof=1) / SEEDS
        return max(float(misses.mean()), 0)


def record(study: HeadStudy, paradigm: str) -> Recording:
    """On the fewest masks that the study's estimator takes. The flips take minutes, so they are kept in the home."""
    scorer, estimator = attribution_scorer(study, paradigm), study.settings.sampler
    assert isinstance(estimator, Fast)
    items, on, weights = draw(scorer, estimator.least // scorer.n_items, None, generator("fidelity", paradigm))
    key = digest(paradigm, study.judge.key, study.settings.game, shared_lab().hardware, on.tobytes())
    if not (kept := paths.home() / "benchmarks" / f"{key}.npz").is_file():
        every = np.eye(scorer.n_heads, dtype=bool)
        flips = [scorer.margins(np.full(len(every), item), row ^ every) for item, row in zip(items, on, strict=True)]
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.savez(kept, base=scorer.margins(items, on), slopes=scorer.gradients(items, on)[1], flipped=flips)
    return Recording(
        items,
        on,
        weights,
        **np.load(kept),
        n_items=scorer.n_items,
        n_heads=scorer.n_heads,
        n_first=scorer.n_first,
        estimator=estimator,
        width=study.settings.width,
    )


def against_flips(paradigm: str, recording: Recording) -> dict[str, object]:
    real, runs = recording.real_terms(recording.width).mean(0), [recording.fast(seed) for seed in range(SEEDS)]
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
    smooth, hard = recording.real_terms(recording.width), recording.real_terms(0)
    largest = np.argsort(-np.abs(smooth.mean(0)))[:10]
    return {
        "paradigm": paradigm,
        "r": float(correlations(smooth.mean(0), hard.mean(0))),
        "ten largest, smooth / hard": smooth[:, largest].sum() / hard[:, largest].sum(),
        "variance, hard / smooth": hard.var(0).sum() / smooth.var(0).sum(),
    }


def against_fp32(study: HeadStudy) -> Rows:
    """Ten development pairs of every paradigm that has a map, with all heads on and with its top ten zeroed."""
    suite, names = study.suite(), study.maps().paradigms
    rows: Rows = []
    items = [*suite.paradigm(name).items("development")[:10] for name in names]
    judges = [study.judge.load(Hardware(shared_lab().hardware.device, each)) for each in ("bf16", "fp32")]
    scorers = [ItemScorer(judge, [judge.encode(item) for item in items]) for judge in judges]
    for n in (0, 10):
        on = np.repeat(study.grid.on([masks.choose(study, name, "top", n) for name in names]), 10, axis=0)
        half, full = (scorer.margins(np.arange(len(items)), on) for scorer in scorers)
        rows.append({"heads off": n, "pairs": len(items), "% same decision": 100 * ((half > 0) == (full > 0)).mean()})
    return rows


def main(studies: list[HeadStudy], paradigms: list[str]) -> None:
    for study in studies:
        recordings = [(name, record(study, name)) for name in paradigms]
        show(f"{study.name}: fast against real flips, {SEEDS} seeds", [against_flips(*each) for each in recordings])
        if study.settings.game.is_papers:
            show("Smoothed against hard accuracy", [against_hard_accuracy(*each) for each in recordings])
            show("bf16 against fp32", against_fp32(study))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Library.usual().heads)
    parser.add_argument("--paradigm", action="append")
    given = parser.parse_args()
    main(given.studies or list(STUDIES), given.paradigm or list(PARADIGMS))
