"""The work on one paradigm. Each unit is seeded from its own name, and returns rows for the study's tables."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis.maps import TOP, HeadMap
from ..analysis.pruning import outcomes
from ..arrays import Floats
from ..data.task import Item, Paradigm, folds
from ..heads import NO_HEADS, Mask
from ..models.judge import ItemGame, Judge
from ..shapley.game import margins_of_all, sum_check
from ..store.study import Study
from . import masks, plan

CURVE_HEADS = (1, 2, 5, 10, 20)
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Done:
    paradigm: str
    tables: Tables
    seconds: float
    machine: str


@dataclass(frozen=True)
class Stage:
    table: str
    """The table that is written last, and so shows which units are done."""
    title: str
    unit: Callable[[Study, Judge, Paradigm], Tables]

    def run(self, study: Study, judge: Judge, paradigm: Paradigm) -> Done:
        start = time.perf_counter()
        tables = self.unit(study, judge, paradigm)
        return Done(paradigm.name, tables, time.perf_counter() - start, judge.network.hardware.describe())


def head_values(study: Study, judge: Judge, paradigm: Paradigm) -> Tables:
    game = ItemGame(judge, plan.attribution_items(study, paradigm))
    estimate, rng = plan.estimate(study, paradigm, game)
    expected, error = sum_check(game, estimate, study.settings.width, rng)
    values = HeadMap(study.grid, estimate.values, estimate.se).frame().assign(sampling_se=estimate.sampling_se)
    for half in (0, 1):
        own = estimate.by_item[folds(game.n_items) == half]
        values[f"half_{half}"] = own.mean(0) if len(own) else 0.0
    diagnostics = {
        "split": paradigm.is_split,
        "samples": estimate.samples,
        "noisy": estimate.noisy,
        "sum": estimate.values.sum(),
        "expected_sum": expected,
        "sum_se": error,
    }
    return _every_margin(study, judge, paradigm) | {
        "items": _baseline(study, judge, paradigm),
        "diagnostics": pd.DataFrame([diagnostics]),
        "values": values.astype(dict.fromkeys(values.columns[2:], np.float32)),
    }


def _margins(study: Study, judge: Judge, items: list[Item]) -> Floats:
    return np.asarray(margins_of_all(ItemGame(judge, items), study.grid.on([()]))[0])


def _baseline(study: Study, judge: Judge, paradigm: Paradigm) -> pd.DataFrame:
    items = paradigm.items("development")
    permuted: Floats = np.full(len(items), np.nan, np.float32)
    if study.settings.judge == "classifier":
        permuted = _margins(study, judge, paradigm.items("development", permuted=True))
    return pd.DataFrame(
        {
            "row": paradigm.rows("development"),
            "permuted_margin": permuted,
            "margin": _margins(study, judge, items),
            "tie": [not judge.sign(item) for item in items],
        }
    )


def _every_margin(study: Study, judge: Judge, paradigm: Paradigm) -> Tables:
    """The user gets a margin for each of their own pairs, also where only some are kept for development."""
    if not paradigm.is_split or not study.has("pairs"):
        return {}
    return {
        "margins": pd.DataFrame({"row": paradigm.rows("all"), "margin": _margins(study, judge, paradigm.items("all"))})
    }


def curves(study: Study, judge: Judge, paradigm: Paradigm) -> Tables:
    points = [(n, draw) for n in CURVE_HEADS if n <= study.grid.size for draw in range(masks.RANDOM_DRAWS + 1)]
    chosen = [masks.for_own_pairs(study, paradigm, "random" if draw else "top", n, draw) for n, draw in points]
    return {"curves": pd.DataFrame(points, columns=["heads", "draw"]).join(_prune(study, judge, paradigm, chosen))}


def cross_pruning(study: Study, judge: Judge, paradigm: Paradigm) -> Tables:
    """Every paradigm's top heads, scored on this one. Masks that agree in their lower layers share that work."""
    sources, n = list(study.settings.paradigms), min(TOP, study.grid.size)
    chosen = [
        masks.for_own_pairs(study, paradigm, "top", n)
        if name == paradigm.name
        else [masks.choose(study, name, "top", n)]
        for name in sources
    ]
    return {"cross-pruning": pd.DataFrame({"mask_from": sources}).join(_prune(study, judge, paradigm, chosen))}


def _prune(study: Study, judge: Judge, paradigm: Paradigm, chosen: list[list[Mask]]) -> pd.DataFrame:
    game = ItemGame(judge, paradigm.items("development"))
    on = np.concatenate([masks.by_item(study.grid, each, game.n_items) for each in [[NO_HEADS], *chosen]])
    margins = game.margins(np.arange(len(on)) % game.n_items, on).reshape(-1, game.n_items)
    return outcomes(margins[0], margins[1:])


VALUES = Stage("values", "Head values", head_values)
CURVES = Stage("curves", "Pruning curves", curves)
CROSS_PRUNING = Stage("cross-pruning", "Cross-pruning", cross_pruning)
