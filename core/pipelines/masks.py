"""Ways to choose the heads to switch off."""

import numpy as np

from ..arrays import Bools
from ..data.task import Paradigm, folds
from ..errors import unknown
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
    maps = results.maps(study)
    values = maps.special([paradigm]) if rule == "special" else maps.mean([paradigm])
    return values.bottom(study.grid.count(n)) if rule == "bottom" else values.top(study.grid.count(n))


def cross_fitted(study: Study, paradigm: Paradigm, rule: str, n: int) -> list[Mask]:
    """For a paradigm too small to split: the mask for each half of its pairs, chosen by the other half."""
    halves = results.half_maps(study, paradigm.name)[::-1]
    if rule == "special":
        halves = [results.maps(study).special([paradigm.name], half) for half in halves]
    return [half.bottom(n) if rule == "bottom" else half.top(n) for half in halves]


def for_own_pairs(study: Study, paradigm: Paradigm, rule: str, n: int, draw: int = 1) -> list[Mask]:
    """The mask (or one for each half) to score the study's own paradigm with, never chosen by the pairs it meets."""
    mask = choose(study, paradigm.name, rule, n, draw)
    return [mask] if paradigm.is_split or rule == "random" else cross_fitted(study, paradigm, rule, n)


def by_item(grid: Grid, masks: list[Mask], items: int) -> Bools:
    """`[items, heads]`: the heads that are on for each item, given one mask or one for each half."""
    return np.asarray(grid.on(masks)[folds(items) % len(masks)])
