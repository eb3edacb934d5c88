"""Ways to choose the heads to switch off. No item is ever scored under heads that it helped to choose."""

from collections.abc import Sequence

import numpy as np

from ..analysis.maps import Maps
from ..data.task import Paradigm
from ..errors import HeadscopeError, unknown
from ..heads import Mask, as_mask
from ..seeds import generator
from .heads import HeadStudy

RULES = ("top", "bottom", "special", "random")
CURVE_HEADS = (1, 2, 5, 10, 20)


def from_same_layers(masks: Sequence[Mask], per_layer: int, paradigm: str, draw: int) -> list[Mask]:
    """For each mask a random one, with as many parts from each layer. Its own are taken only for want of others."""
    rng, found = generator("random parts", paradigm, len(masks[0]), draw), []
    for mask in masks:
        layers, places = np.divmod(np.array(mask, int), per_layer)
        drawn = []
        for layer in np.unique(layers):
            own = places[layers == layer]
            shuffled = rng.permutation(per_layer)
            others_first = shuffled[np.argsort(np.isin(shuffled, own), kind="stable")]
            drawn += list(layer * per_layer + others_first[: len(own)])
        found.append(as_mask(drawn))
    return found


def choose(study: HeadStudy, paradigm: str, rule: str, n: int, draw: int = 1) -> Mask:
    """`n` heads by one of the `RULES`. Random ones are from the layers of the top `n`."""
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    if rule != "random" or paradigm in study.settings.paradigms:
        study.require_map(paradigm)
    return _by_rule(study.maps(), paradigm, rule, n, draw)


def _by_rule(maps: Maps, paradigm: str, rule: str, n: int, draw: int) -> Mask:
    if rule == "special" and len(maps.paradigms) == 1:
        raise HeadscopeError("This study has one paradigm, so no head can be special to it.")
    # Random heads for a paradigm with no map go by the layers of the mean map.
    sources = [paradigm] if paradigm in maps.phenomena else maps.paradigms
    values = maps.combined(maps.weights(sources, special=rule == "special"))
    mask = (values.bottom if rule == "bottom" else values.top)(maps.grid.count(n))
    return from_same_layers([mask], maps.grid.heads, paradigm, draw)[0] if rule == "random" else mask


def for_items(
    study: HeadStudy, paradigm: Paradigm, rule: str, n: int, draw: int = 1, source: str | None = None
) -> list[Mask]:
    """A mask for each development item, by the map of `source` (default: the paradigm of that name).

    An item that shares a sentence with those that made the map gets its mask from the half that it is not in. That is
    every item of a paradigm too small to split, and any that another file repeats.
    """
    source = source or paradigm.name
    mask, items = choose(study, source, rule, n, draw), paradigm.items("development")
    if source not in study.settings.paradigms or not (suite := study.suite()).at_hand(source):
        return [mask] * len(items)
    mapped = suite.paradigm(source)
    if (same := (mapped.name, mapped.listed) == (paradigm.name, paradigm.listed)) and mapped.is_split:
        return [mask] * len(items)
    crossed = [_by_rule(half, source, rule, n, draw) for half in reversed(study.half_maps())]
    if same:
        return [crossed[half] for half in study.halves(mapped)]
    halves = zip(mapped.items("attribution"), study.halves(mapped), strict=True)
    theirs = {sentence: crossed[half] for item, half in halves for sentence in item.sentences}
    return [next((theirs[each] for each in item.sentences if each in theirs), mask) for item in items]


def of_unrelated(study: HeadStudy, paradigm: Paradigm, n: int, items: int) -> list[Mask] | None:
    """For each item, the top heads of another paradigm of another phenomenon; None if the study has no such map."""
    maps = study.maps()
    names = [name for name, of in maps.phenomena.items() if of != paradigm.phenomenon and name != paradigm.name]
    if not names:
        return None
    order = generator("unrelated heads", paradigm.name).permutation(len(names))[:items]
    tops = [as_mask(np.argsort(-maps.values[maps.paradigms.index(names[at])], kind="stable")[:n]) for at in order]
    return [tops[item % len(tops)] for item in range(items)]
