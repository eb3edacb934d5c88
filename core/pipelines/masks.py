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

    A paradigm too small to split gets a mask for each item, chosen by the half of the pairs that it is not in.
    """
    mask = choose(study, paradigm.name, rule, n, draw)
    if paradigm.is_split or rule == "random":
        return [mask]
    crossed = _crossed(study, paradigm.name, rule, n)
    return [crossed[half] for half in folds(len(paradigm.good))]


def _crossed(study: Study, paradigm: str, rule: str, n: int) -> list[Mask]:
    return [_by_value(half, paradigm, rule, n) for half in reversed(results.half_maps(study))]


def for_any_pairs(study: Study, paradigm: Paradigm, source: str, rule: str, n: int, draw: int) -> list[Mask]:
    """The same for pairs from anywhere, by the map of `source`.

    Another file may repeat pairs that made that map. Those get the other half's mask.
    """
    mask = choose(study, source, rule, n, draw)
    if rule == "random" or not (suite := results.suite_of(study)).at_hand(source):
        return [mask]
    mapped = suite.paradigm(source)
    if (mapped.name, mapped.good, mapped.bad) == (paradigm.name, paradigm.good, paradigm.bad):
        return for_own_pairs(study, mapped, rule, n, draw)
    seen, crossed = mapped.items("attribution"), _crossed(study, source, rule, n)
    theirs = {(item.good, item.bad): crossed[half] for item, half in zip(seen, folds(len(seen)), strict=True)}
    return [theirs.get((item.good, item.bad), mask) for item in paradigm.items("development")]


def by_item(grid: Grid, masks: list[Mask], items: int) -> Bools:
    """`[items, heads]`: the heads that are on for each item, given one mask or one for each."""
    return np.repeat(grid.on(masks), items // len(masks), axis=0)
