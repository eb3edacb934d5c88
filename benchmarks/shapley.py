"""How much faster is `fast` than the authors' stack at equal error, and what does a paradigm cost?

The authors' stack is truncated permutation walks over a plain fp32 transformers model. Its time is extrapolated: a walk
costs `n - m` plain evaluations and reaches each head with chance `(n - m) / n`, so a mean squared error of `e` takes
`n * v / e` evaluations, where `v` is the variance of one marginal on all items, averaged over heads. Their Bernstein
stop is left out, as it needs more walks than that. The error of `fast` is its sampling variance, over three seeds,
plus its squared bias against real flips.
"""

import argparse
from functools import partial

import numpy as np

from headscope.core.analysis.maps import correlations
from headscope.core.arrays import Floats
from headscope.core.seeds import generator
from headscope.core.shapley.game import Scorer, margins_of_all, random_sets, score, smallest_set
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.library import Library

from . import fidelity
from .common import attribution_items, attribution_scorer, command_line, plain_seconds, show, timed

MARGINALS = 100


def walk_variance(scorer: Scorer, width: float | None, values: Floats, spread: Floats) -> float:
    """From real marginals. Heads are drawn by their `spread` and weighted back, since a few carry most of it."""
    rng, n = generator("walks"), scorer.n_heads
    chances = 0.8 * spread / spread.sum() + 0.2 / n
    squares = []
    for head in rng.choice(n, MARGINALS, p=chances):
        others = random_sets(rng.integers(smallest_set(n), n, 1), n - 1, rng)[0]
        masks = np.array([np.insert(others, head, on) for on in (0, 1)])
        without, with_it = score(margins_of_all(scorer, masks), width)
        squares.append(((with_it - without).mean() - values[head]) ** 2 / (n * chances[head]))
    return float(np.mean(squares))


def measure(study: HeadStudy, paradigm: str) -> dict[str, object]:
    scorer, checked, settings = attribution_scorer(study, paradigm), paradigm in fidelity.PARADIGMS, study.settings
    plain = plain_seconds(study, attribution_items(study, paradigm), one_order=settings.game.is_papers)
    runs = [
        timed(partial(settings.sampler.estimate, scorer, settings.width, generator("values", seed, paradigm)))
        for seed in range(1, 3 + checked)
    ]
    seconds, values = np.mean([seconds for seconds, _ in runs]), np.array([estimate.values for _, estimate in runs])
    row: dict[str, object] = {"paradigm": paradigm, "plain s": plain, "fast s": seconds, "plain evals": seconds / plain}
    row["r of two seeds"] = float(correlations(values[0], values[1]))
    if checked:
        recording = fidelity.record(study, paradigm)
        error = values.var(0, ddof=1).mean() + recording.squared_bias()
        variance = walk_variance(scorer, settings.width, values.mean(0), recording.real_terms(settings.width).var(0))
        row |= {"rmse": np.sqrt(error), "times faster": scorer.n_heads * variance / error * plain / seconds}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Library.usual().heads)
    studies = parser.parse_args().studies or fidelity.STUDIES
    longest = ["--model", "openai-community/gpt2", "--paradigm", "wh_vs_that_with_gap_long_distance"]
    show("headscope attribute", [command_line("attribute", "timed", *longest)])
    for each in studies:
        names = [*fidelity.PARADIGMS, *list(each.settings.paradigms)[6::17]]
        show(f"{each.name}: fast, at default precision", [measure(each, name) for name in names])
