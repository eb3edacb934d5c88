"""How much faster is `fast` than the authors' stack at equal error, and what does a paradigm cost?

The authors' stack is truncated permutation walks over a plain fp32 transformers model. Its time is extrapolated: a walk
costs `n - m` plain evaluations and reaches each head with chance `(n - m) / n`, so a mean squared error of `e` takes
`n * v / e` evaluations, where `v` is the variance of one marginal on all items, averaged over heads. Their Bernstein
stop is left out, as it needs more walks than that. The error of `fast` is its sampling variance, over three seeds,
plus its squared bias against real flips.
"""

from functools import partial

import numpy as np

from headscope.core import Fast
from headscope.core.analysis.maps import correlations
from headscope.core.arrays import Floats
from headscope.core.pipelines import results
from headscope.core.seeds import generator
from headscope.core.shapley.game import Game, margins_of_all, random_sets, score, smallest_set

from . import fidelity
from .common import BERT, attribution_game, attribution_items, command_line, plain_seconds, show, timed

MARGINALS = 100
WIDTH = BERT.settings.width


def walk_variance(game: Game, values: Floats, spread: Floats) -> float:
    """From real marginals. Heads are drawn by their `spread` and weighted back, since a few carry most of it."""
    rng, n = generator("walks"), game.n_heads
    chances = 0.8 * spread / spread.sum() + 0.2 / n
    squares = []
    for head in rng.choice(n, MARGINALS, p=chances):
        others = random_sets(rng.integers(smallest_set(n), n, 1), n - 1, rng)[0]
        without, with_it = score(margins_of_all(game, np.array([np.insert(others, head, on) for on in (0, 1)])), WIDTH)
        squares.append(((with_it - without).mean() - values[head]) ** 2 / (n * chances[head]))
    return float(np.mean(squares))


def measure(paradigm: str) -> dict[str, object]:
    game, checked = attribution_game(paradigm), paradigm in fidelity.PARADIGMS
    plain = plain_seconds(attribution_items(paradigm))
    runs = [
        timed(partial(Fast().estimate, game, WIDTH, generator("values", seed, paradigm)))
        for seed in range(1, 3 + checked)
    ]
    seconds, values = np.mean([seconds for seconds, _ in runs]), np.array([estimate.values for _, estimate in runs])
    row: dict[str, object] = {"paradigm": paradigm, "plain s": plain, "fast s": seconds, "plain evals": seconds / plain}
    row["r of two seeds"] = float(correlations(values[0], values[1]))
    if checked:
        recording = fidelity.record(paradigm)
        error = values.var(0, ddof=1).mean() + recording.squared_bias()
        variance = walk_variance(game, values.mean(0), recording.real_terms().var(0))
        row |= {"rmse": np.sqrt(error), "times faster": game.n_heads * variance / error * plain / seconds}
    return row


if __name__ == "__main__":
    longest = ["--paradigm", "wh_vs_that_with_gap_long_distance"]
    show("headscope attribute", [command_line("attribute", "timed", "--adapter-from", "bert", *longest)])
    untuned = results.maps(BERT).paradigms[6::17]
    show("fast, at default precision", [measure(name) for name in (*fidelity.PARADIGMS, *untuned)])
