"""From the levels that a user predicts to be more surprising to a formula: a main effect, or an interaction."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, permutations, product

from ..errors import HeadscopeError, unknown
from .columns import find
from .predictions import written

type Levels = Mapping[str, Sequence[str]]
"""Each factor's levels."""
MOST_CHOICES = 60


def condition_name(levels: Sequence[tuple[str, str]]) -> str:
    """With one factor, its level. With several, as in `filler=+ gap=-`."""
    return levels[0][1] if len(levels) == 1 else " ".join(f"{factor}={level}" for factor, level in levels)


def factor_of(entry: str) -> str:
    return entry.partition("=")[0].strip()


def formula(contrast: Sequence[str], levels: Levels, regions: Sequence[str]) -> str:
    """The regions are added up. A factor that the contrast does not name is averaged over."""
    signs = dict(_signs(entry, levels) for entry in contrast)
    if len(signs) < len(contrast):
        raise HeadscopeError("The contrast names a factor twice.", "To compare two levels, write factor=level>other.")
    sides: dict[int, list[str]] = {1: [], -1: []}
    for cell in product(*(signs.get(factor, own) for factor, own in levels.items())):
        named = list(zip(levels, cell, strict=True))
        sign = math.prod(signs[factor][level] for factor, level in named if factor in signs)
        sides[sign] += [written((condition_name(named), region)) for region in regions]
    count = math.prod(len(own) for factor, own in levels.items() if factor not in signs)
    sums = [" + ".join(side) for side in sides.values()]
    return " > ".join(f"[{each}] / {count}" if count > 1 else each for each in sums)


def _signs(entry: str, levels: Levels) -> tuple[str, dict[str, int]]:
    """The factor, with 1 for the level that is more surprising and -1 for the one that it is compared with."""
    if "=" not in entry:
        raise HeadscopeError(
            f"The contrast “{entry}” does not say which level is predicted to be more surprising.",
            "Write it as factor=level.",
        )
    if (place := find(list(levels), factor_of(entry))) is None:
        raise unknown("factor", factor_of(entry), levels)
    factor, wanted = list(levels)[place], entry.partition("=")[2].strip()
    own = levels[factor]
    named = [wanted] if wanted in own else [each.strip() for each in wanted.split(">", 1)]
    for level in named:
        if level not in own:
            raise unknown(f"level of {factor}", level, own)
    others = [level for level in named[1:] or own if level != named[0]]
    if len(others) != 1:
        raise HeadscopeError(
            f"The factor {factor} has the levels {', '.join(own[:12])}, and a contrast compares two of them.",
            f"Write it as {factor}=level>other.",
        )
    return factor, {named[0]: 1, others[0]: -1}


def usual(levels: Levels) -> dict[tuple[str, ...], str]:
    """Each interaction of two factors with either sign, then each main effect, with what it predicts in words."""
    found: list[tuple[tuple[str, ...], str]] = []
    for one, other in combinations(levels, 2):
        twos = combinations(levels[one][:8], 2), permutations(levels[other][:8], 2)
        for (high, low), (where, elsewhere) in product(*twos):
            label = (
                f"Interaction: {one} “{high}” (against “{low}”) adds more surprisal "
                f"when {other} is “{where}” than when it is “{elsewhere}”"
            )
            found.append(((_entry(levels, one, high, low), _entry(levels, other, where, elsewhere)), label))
    main = [
        ((_entry(levels, factor, high, low),), f"{factor}: “{high}” is more surprising than “{low}”")
        for factor, own in levels.items()
        for high, low in permutations(own[:8], 2)
    ]
    return dict([*found[:MOST_CHOICES], *main[:MOST_CHOICES]])


def _entry(levels: Levels, factor: str, high: str, low: str) -> str:
    return f"{factor}={high}" if len(levels[factor]) == 2 else f"{factor}={high}>{low}"
