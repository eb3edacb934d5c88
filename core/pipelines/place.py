"""Place the user's paradigms among a study's, with that study's own model, judge, estimator and scaling."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis import placement, pruning
from ..analysis.maps import TOP, HeadMap
from ..arrays import Floats
from ..data.task import FEWEST_PAIRS, Item, Paradigm
from ..errors import HeadscopeError, UnavailableError
from ..heads import NO_HEADS, Mask
from ..seeds import generator
from ..shapley.game import margins_of_all
from ..store.study import Study
from . import masks, plan, prune, results
from .lab import Lab

FEWEST_REFERENCES = 3
PRUNED_NEIGHBOURS = 3


@dataclass(frozen=True)
class Measured:
    """A paradigm as a study's judge sees it."""

    paradigm: Paradigm
    by_item: Floats
    margins: Floats


def measure(lab: Lab, study: Study, paradigm: Paradigm) -> Measured:
    if len(results.maps(study).paradigms) < FEWEST_REFERENCES:
        raise HeadscopeError(f"The study {study.name!r} has too few maps to place pairs among. Try `--among bert`.")
    estimate, _ = plan.estimate(study, paradigm, lab.game(study, plan.attribution_items(study, paradigm), "zero"))
    return Measured(paradigm, estimate.by_item, _margins(lab, study, paradigm.items("development"), [NO_HEADS])[0])


def _margins(lab: Lab, study: Study, items: list[Item], chosen: list[Mask]) -> Floats:
    return margins_of_all(lab.game(study, items, "zero"), study.grid.on(chosen))


def neighbours(lab: Lab, study: Study, measured: Measured, scaling: str) -> pd.DataFrame:
    """Every paradigm of the study, nearest first. The nearest few are pruned both ways."""
    maps, mine = results.maps(study), measured.paradigm
    near = placement.neighbours(measured.by_item, maps, scaling, generator("placing", mine.name))
    right, pairs = (measured.margins > 0).sum(), len(measured.margins)
    if pairs < FEWEST_PAIRS:
        verdict = f"cannot tell: there are fewer than {FEWEST_PAIRS} pairs"
    elif pruning.at_chance(right, np.array(pairs, float)):
        verdict = f"cannot tell: the model may be guessing, with {right} of {pairs} pairs right"
    else:
        verdict = placement.verdict(near, maps, scaling)

    nearest, n = near["neighbour"][:PRUNED_NEIGHBOURS], min(TOP, study.grid.size)
    after = _margins(lab, study, mine.items("development"), [masks.choose(study, name, "top", n) for name in nearest])
    own_heads = HeadMap(study.grid, measured.by_item.mean(0), np.zeros(study.grid.size)).top(n)
    near.insert(0, "paradigm", mine.name)
    return near.assign(
        verdict=verdict,
        accuracy=right / pairs,
        pairs=pairs,
        their_heads_on_mine=pd.Series((after > 0).mean(1) - right / pairs),
        my_heads_on_theirs=pd.Series([_change(lab, study, name, own_heads) for name in nearest]),
    )


def _change(lab: Lab, study: Study, paradigm: str, mask: Mask) -> float:
    """Blank where the study's own sentences cannot be had, as no others may stand in for them."""
    try:
        scored = prune.score_paradigm(lab, study, results.suite_of(study), paradigm, [mask], "zero", keep_states=False)
    except UnavailableError:
        return np.nan
    return float(scored.summary["delta"][0])
