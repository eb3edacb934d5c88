"""Ways to choose the heads to switch off."""

import numpy as np

from ..analysis.maps import Maps
from ..arrays import Bools
from ..data.task import Paradigm, folds
from ..errors import HeadscopeError, unknown
from ..heads import Grid, Mask, as_mask
from ..seeds import generator
from ..store.study import Study
from . import results

RULES = ("top", "bottom", "special", "random")
RANDOM_DRAWS = 3


def random_mask(grid: Grid, paradigm: str, n: int, draw: int) -> Mask:
    return as_mask(generator("random heads", paradigm, n, draw).choice(grid.size, grid.count(n), replace=False))


def choose(study: Study, paradigm: str, rule: str, n: int, draw: int = 1) -> Mask:
    """`n` heads by one of the `RULES`."""
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    if rule == "random":
        return random_mask(study.grid, paradigm, n, draw)
    results.require(study, paradigm)
    return _by_value(results.maps(study), paradigm, rule, n)


def _by_value(maps: Maps, paradigm: str, rule: str, n: int) -> Mask:
    if rule == "special" and len(maps.paradigms) == 1:
        raise HeadscopeError("This study has one paradigm, so no head can be special to it.")
    values = maps.combined(maps.weights([paradigm], special=rule == "special"))
    return (values.bottom if rule == "bottom" else values.top)(maps.grid.count(n))


def for_own_pairs(study: Study, paradigm: Paradigm, rule: str, n: int, draw: int = 1) -> list[Mask]:
    """The mask to score the study's own paradigm with, never chosen by the pairs that it meets.

    A paradigm too small to split gets a mask for each half of its pairs, chosen by the other half.
    """
    mask = choose(study, paradigm.name, rule, n, draw)
    if paradigm.is_split or rule == "random":
        return [mask]
    return [_by_value(half, paradigm.name, rule, n) for half in reversed(results.half_maps(study))]


def by_item(grid: Grid, masks: list[Mask], items: int) -> Bools:
    """`[items, heads]`: the heads that are on for each item, given one mask or one for each half."""
    return np.asarray(grid.on(masks)[folds(items) % len(masks)])
