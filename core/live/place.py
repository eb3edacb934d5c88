"""Place the user's paradigms among a study's, with that study's own model, judge, estimator and scaling."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..ablation import Ablation
from ..analysis import placement, pruning
from ..analysis.maps import TOP, HeadMap
from ..analysis.placement import Verdict
from ..data.task import FEWEST_PAIRS, Paradigm
from ..errors import Cure, HeadscopeError, UnavailableError
from ..seeds import generator
from ..studies import masks
from ..studies.heads import HeadStudy
from . import prune, values
from .lab import Lab
from .prune import Trial

FEWEST_REFERENCES = 3
PRUNED_NEIGHBOURS = 3


@dataclass(frozen=True)
class Placed:
    verdict: Verdict
    table: pd.DataFrame
    """Every paradigm of the study, nearest first. The nearest few are pruned both ways."""


def place(lab: Lab, study: HeadStudy, mine: Paradigm, scaling: str) -> Placed:
    maps, off = study.maps(), study.settings.off
    if len(maps.paradigms) < FEWEST_REFERENCES:
        raise HeadscopeError(
            f"The study {study.name!r} has too few maps to place pairs among.",
            Cure("Try `--among gpt2`.", "Choose one of the bundled studies."),
        )
    estimate, _ = values.estimate(study, mine, values.attribution_scorer(lab, study, mine))
    near = placement.neighbours(estimate.by_item, maps, scaling, generator("placing", mine.name))
    nearest, n, items = near["neighbour"][:PRUNED_NEIGHBOURS], min(TOP, study.grid.size), mine.items("development")
    trials = [
        Trial.of(items, masks.for_items(study, mine, "top", n, source=name), Ablation(off=off)) for name in nearest
    ]
    on_mine = [pruned.effect for pruned in prune.score_together(lab, study, trials)]
    own_heads = Ablation(HeadMap(study.grid, estimate.values, estimate.se).top(n), off=off)
    on_theirs = pd.DataFrame([_changes(lab, study, name, own_heads) for name in nearest])
    verdict = _doubt(on_mine[0].baseline, len(items)) or placement.verdict(near, maps, scaling)
    near.insert(0, "paradigm", mine.name)
    table = near.assign(
        verdict=verdict.in_words(near["phenomenon"][0]),
        accuracy=on_mine[0].baseline,
        pairs=len(items),
        their_heads_on_mine=pd.Series([effect.delta for effect in on_mine]),
        my_heads_on_theirs=on_theirs[0],
        my_margin_lost=pd.Series([effect.share_lost for effect in on_mine]),
        their_margin_lost=on_theirs[1],
    )
    return Placed(verdict, table)


def _doubt(accuracy: float, pairs: int) -> Verdict | None:
    right, total = np.array(accuracy * pairs), np.array(pairs, float)
    if pairs < FEWEST_PAIRS:
        return Verdict.TOO_FEW
    if pruning.at_chance(right, total):
        return Verdict.GUESSING
    return Verdict.REVERSED if pruning.below_chance(right, total) else None


def _changes(lab: Lab, study: HeadStudy, paradigm: str, ablation: Ablation) -> tuple[float, float]:
    """In accuracy, and the share of the margin that is lost. Blank where the study's own sentences cannot be had."""
    try:
        items = study.suite().paradigm(paradigm).items("development")
    except UnavailableError:
        return np.nan, np.nan
    effect = prune.score(lab, study, Trial(tuple(items), ablation)).effect
    return effect.delta, effect.share_lost
