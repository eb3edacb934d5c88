"""The work on one paradigm. Each unit is seeded from its own name, and returns rows for the study's tables."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis.maps import TOP, HeadMap
from ..analysis.pruning import outcomes
from ..data.task import Paradigm, folds
from ..heads import NO_HEADS, Mask
from ..models.classifier import Classifier, ItemGame
from ..seeds import generator
from ..shapley.game import margins_of_all, sum_check
from ..store.study import Study
from . import masks
from .plan import ESTIMATORS

CURVE_HEADS = (1, 2, 5, 10, 20)
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Stage:
    table: str
    """The table that is written last, and so shows which units are done."""
    title: str
    unit: Callable[[Study, Classifier, Paradigm], Tables]


def head_values(study: Study, judge: Classifier, paradigm: Paradigm) -> Tables:
    settings = study.settings
    rng = generator("values", settings.seed, paradigm.name)
    game = ItemGame(judge, paradigm.items("attribution", permuted=True))
    estimate = ESTIMATORS[settings.method](**settings.estimator).estimate(game, settings.width, rng)
    expected, error = sum_check(game, estimate, settings.width, rng)
    values = HeadMap(study.grid, estimate.values, estimate.se).frame().assign(sampling_se=estimate.sampling_se)
    for half in (0, 1):
        values[f"half_{half}"] = estimate.by_item[folds(game.n_items) == half].mean(0)
    diagnostics = {
        "split": paradigm.is_split,
        "samples": estimate.samples,
        "noisy": estimate.noisy,
        "sum": estimate.values.sum(),
        "expected_sum": expected,
        "sum_se": error,
    }
    return {
        "items": _baseline(study, judge, paradigm),
        "diagnostics": pd.DataFrame([diagnostics]),
        "values": values.astype(dict.fromkeys(values.columns[2:], np.float32)),
    }


def _baseline(study: Study, judge: Classifier, paradigm: Paradigm) -> pd.DataFrame:
    table = pd.DataFrame({"row": paradigm.rows("development")})
    for column, permuted in (("permuted_margin", True), ("margin", False)):
        game = ItemGame(judge, paradigm.items("development", permuted=permuted))
        table[column] = margins_of_all(game, study.grid.on([()]))[0]
    return table.assign(tie=game.signs == 0)


def curves(study: Study, judge: Classifier, paradigm: Paradigm) -> Tables:
    points = [(n, draw) for n in CURVE_HEADS if n <= study.grid.size for draw in range(masks.RANDOM_DRAWS + 1)]
    chosen = [masks.for_own_pairs(study, paradigm, "random" if draw else "top", n, draw) for n, draw in points]
    return {"curves": pd.DataFrame(points, columns=["heads", "draw"]).join(_prune(study, judge, paradigm, chosen))}


def cross_pruning(study: Study, judge: Classifier, paradigm: Paradigm) -> Tables:
    """Every paradigm's top heads, scored on this one. Masks that agree in their lower layers share that work."""
    sources, n = list(study.settings.paradigms), min(TOP, study.grid.size)
    chosen = [
        masks.for_own_pairs(study, paradigm, "top", n)
        if name == paradigm.name
        else [masks.choose(study, name, "top", n)]
        for name in sources
    ]
    return {"cross-pruning": pd.DataFrame({"mask_from": sources}).join(_prune(study, judge, paradigm, chosen))}


def _prune(study: Study, judge: Classifier, paradigm: Paradigm, chosen: list[list[Mask]]) -> pd.DataFrame:
    game = ItemGame(judge, paradigm.items("development"))
    on = np.concatenate([masks.by_item(study.grid, each, game.n_items) for each in [[NO_HEADS], *chosen]])
    margins = game.margins(np.arange(len(on)) % game.n_items, on).reshape(-1, game.n_items)
    return outcomes(margins[0], margins[1:])


VALUES = Stage("values", "Head values", head_values)
CURVES = Stage("curves", "Pruning curves", curves)
CROSS_PRUNING = Stage("cross-pruning", "Cross-pruning", cross_pruning)
