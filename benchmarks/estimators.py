"""`fast` against Captum's and shapiq's estimators, all on Headscope's own model code.

They cannot truncate, so the `margin` game on GPT-2 is played with sets of every size. Each library's estimators first
compete on a few pairs, and its best then plays the real game. Errors are against the mean of all runs of `fast`; those
of `fast` itself are from two seeds' difference, with its bias against real flips. The ratio at equal error takes a
peer's squared error to fall as one over its time.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

from headscope.core.ablation import Ablation
from headscope.core.arrays import Bools, Floats
from headscope.core.live.lab import shared_lab
from headscope.core.seeds import generator
from headscope.core.shapley.fast import Fast
from headscope.core.shapley.game import Scorer, margins_of_all, score

from . import fidelity
from .common import GPT2, Rows, attribution_items, attribution_scorer, show, timed

PARADIGM = "anaphor_gender_agreement"
WIDTH, HEADS = GPT2.settings.width, GPT2.grid.size
HEAT_PAIRS = 4
BUDGETS = [walks * (HEADS + 1) for walks in (3, 2)]
"""Evaluations of all pairs. The largest goes first, so that the others find most of their sets scored."""
FASTS = [Fast(), Fast(least=800, most=800)]


class Margin:
    """The game as the peers want it. A set is scored once, and charged its time whenever it is asked for."""

    def __init__(self, game: Scorer) -> None:
        self.game, self.saved = game, 0.0
        self.known: dict[bytes, tuple[float, float]] = {}

    def __call__(self, sets: Bools) -> Floats:
        rows = np.atleast_2d(sets).astype(bool)
        self.saved += sum(self.known[row.tobytes()][1] for row in rows if row.tobytes() in self.known)
        if new := [row for row in rows if row.tobytes() not in self.known]:
            seconds, margins = timed(partial(margins_of_all, self.game, np.array(new)))
            for row, value in zip(new, score(margins, WIDTH).mean(1), strict=True):
                self.known[row.tobytes()] = value, seconds / len(new)
        return np.array([self.known[row.tobytes()][0] for row in rows])

    def play(self, estimator: Estimator, budget: int) -> tuple[float, Floats]:
        self.saved, start = 0.0, time.perf_counter()
        values = estimator(self, budget)
        return time.perf_counter() - start + self.saved, values


type Estimator = Callable[[Margin, int], Floats]


def captum(name: str, margin: Margin, budget: int) -> Floats:
    from captum import attr

    torch.manual_seed(0)
    method = getattr(attr, name)(lambda on: torch.tensor(margin(on.numpy()), dtype=torch.float32))
    samples = budget // (HEADS + 1) if name == "ShapleyValueSampling" else budget
    return np.asarray(method.attribute(torch.ones(1, HEADS), n_samples=samples, perturbations_per_eval=HEADS)[0])


def shapiq(name: str, paired: bool, margin: Margin, budget: int) -> Floats:
    from shapiq import approximator

    method = getattr(approximator, name)(HEADS, random_state=0, **({"pairing_trick": True} if paired else {}))
    return np.asarray(method.approximate(budget, margin).get_n_order_values(1))


PEERS: dict[str, dict[str, Estimator]] = {
    "Captum": {name: partial(captum, name) for name in ("ShapleyValueSampling", "KernelShap")},
    "shapiq": {
        name + ", paired" * paired: partial(shapiq, name, paired)
        for name, paired in (
            ("KernelSHAP", False),
            ("KernelSHAP", True),
            ("UnbiasedKernelSHAP", False),
            ("SVARM", False),
            ("PermutationSamplingSV", False),
            ("StratifiedSamplingSV", False),
        )
    },
}


@patch("headscope.core.shapley.guesses.smallest_set", lambda heads: 0)
def fast_runs() -> tuple[Rows, Floats]:
    """Their times and errors, and the reference `[pairs, heads]`."""
    game, recording = attribution_scorer(GPT2, PARADIGM), fidelity.record(GPT2, PARADIGM)
    rows: Rows = []
    bias, estimates = recording.squared_bias(), []
    for fast in FASTS:
        runs = [timed(partial(fast.estimate, game, WIDTH, generator("peers", fast, seed))) for seed in (0, 1)]
        seconds, (one, other) = zip(*runs, strict=True)
        error = np.sqrt(((one.values - other.values) ** 2).mean() / 2 + bias)
        rows.append({"estimator": "Headscope fast", "default": fast == Fast(), "s": np.mean(seconds), "error": error})
        estimates += [one, other]
    return rows, np.average([each.by_item for each in estimates], 0, [each.samples for each in estimates])


def cost(table: pd.DataFrame) -> pd.Series[float]:
    """In proportion to the time that any given error takes."""
    return table["s"] * table["error"] ** 2


def contest(margin: Margin, names: dict[str, Estimator], budgets: list[int], truth: Floats) -> pd.DataFrame:
    runs = [(name, budget, *margin.play(each, budget)) for name, each in names.items() for budget in budgets]
    rows = [(name, budget, seconds, np.sqrt(((values - truth) ** 2).mean())) for name, budget, seconds, values in runs]
    return pd.DataFrame(rows, columns=["estimator", "evaluations", "s", "error"]).assign(cost=cost)


def plot(table: pd.DataFrame, file: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    axes = Figure(figsize=(7, 4), dpi=120, layout="constrained").subplots()
    for marker, (name, rows) in zip("os^", table.sort_values("s").groupby("estimator", sort=False), strict=True):
        axes.loglog(rows["s"], rows["error"], marker=marker, label=name)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
    axes.set(xlabel="Seconds", ylabel="RMS error of a value (nats)", title="GPT-2's 144 heads, 100 pairs, untruncated")
    axes.grid(which="both", alpha=0.2)
    axes.legend()
    axes.figure.savefig(file)


def main(figure: Path) -> None:
    own, by_item = fast_runs()
    tables = [pd.DataFrame(own).assign(cost=cost)]
    few = shared_lab().scorer(GPT2, attribution_items(GPT2, PARADIGM)[:HEAT_PAIRS], Ablation(off="mean"))
    for library, estimators in PEERS.items():
        heat = contest(Margin(few), estimators, BUDGETS[:1], by_item[:HEAT_PAIRS].mean(0))
        show(f"{library}'s estimators on {HEAT_PAIRS} pairs", heat)
        best = heat.sort_values("cost")["estimator"].iloc[0]
        final = {f"{library} {best}": estimators[best]}
        tables.append(contest(Margin(attribution_scorer(GPT2, PARADIGM)), final, BUDGETS, by_item.mean(0)))
    table = pd.concat(tables)
    table["fast's default is faster by"] = table["cost"] / tables[0].query("default")["cost"].item()
    show(f"The best of each on {PARADIGM}", table.drop(columns="cost"))
    plot(table, figure)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path, default=Path(__file__).parent.parent / "docs" / "error-against-time.png")
    warnings.simplefilter("ignore")
    main(parser.parse_args().figure)
