"""How much faster is `fast` than the authors' stack at equal error, and what does a paradigm cost?

The authors' stack is truncated permutation walks over a plain fp32 transformers model. Its time is extrapolated: a walk
costs `n - m` plain evaluations and reaches each head with chance `(n - m) / n`, so a mean squared error of `e` takes
`n * v / e` evaluations, where `v` is the variance of one marginal on all items, averaged over heads. Their Bernstein
stop is left out, as it needs more walks than that. The error of `fast` is its sampling variance, from two seeds,
plus its squared bias: against real flips where `fidelity` records them, and elsewhere by its own estimate.
"""

import argparse
from functools import partial

import numpy as np

from headscope.core.analysis.maps import correlations
from headscope.core.arrays import Floats
from headscope.core.seeds import generator
from headscope.core.shapley.game import (
    Estimate,
    Scorer,
    item_variance,
    margins_of_all,
    random_sets,
    score,
    smallest_set,
)
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.library import Library

from . import fidelity
from .common import (
    BERT,
    BERT_MLM,
    GPT2,
    attribution_items,
    attribution_scorer,
    plain_seconds,
    show,
    timed,
)

MARGINALS = 40
PARADIGMS = (*fidelity.PARADIGMS, "passive_1", "determiner_noun_agreement_irregular_1")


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


def own_squared_bias(estimate: Estimate) -> float:
    """What its `se` allows for, beyond sampling and the choice of items."""
    return float(np.mean(estimate.se**2 - np.maximum(item_variance(estimate.by_item), estimate.sampling_se**2)))


def measure(study: HeadStudy, paradigm: str) -> dict[str, object]:
    scorer, settings = attribution_scorer(study, paradigm), study.settings
    plain = plain_seconds(study, attribution_items(study, paradigm), one_order=settings.game.is_papers)
    times, (one, other) = zip(
        *(
            timed(partial(settings.sampler.estimate, scorer, settings.width, generator("values", seed, paradigm)))
            for seed in (1, 2)
        ),
        strict=True,
    )
    checked, seconds = paradigm in fidelity.PARADIGMS, np.mean(times)
    bias = fidelity.record(study, paradigm).squared_bias() if checked else own_squared_bias(one)
    error = np.mean((one.values - other.values) ** 2) / 2 + bias
    variance = walk_variance(scorer, settings.width, (one.values + other.values) / 2, one.sampling_se**2)
    row = {"paradigm": paradigm, "plain s": plain, "fast s": seconds, "plain evals": seconds / plain}
    row |= {"r of two seeds": float(correlations(one.values, other.values)), "rmse": np.sqrt(error)}
    return row | {
        "% of it bias": 100 * bias / error,
        "times faster": scorer.n_heads * variance / error * plain / seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Library.usual().heads)
    for each in parser.parse_args().studies or (GPT2, BERT_MLM, BERT):
        show(f"{each.name}: fast, at default precision", [measure(each, name) for name in PARADIGMS])
