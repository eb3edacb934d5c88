"""Shapley values of a team small enough to work out by hand."""

from collections.abc import Mapping
from math import comb

import numpy as np
import pandas as pd

from ..arrays import Floats

type Worth = Mapping[frozenset[str], float]


def team(worth: Worth) -> list[str]:
    return sorted(frozenset[str]().union(*worth), key=lambda name: [int(part) for part in name.split(".")])


def marginals(worth: Worth, member: str) -> pd.DataFrame:
    """What a member adds to each coalition of the others, and the share of orders in which it joins just that one."""
    n = len(team(worth))
    others = sorted((each for each in worth if member not in each), key=lambda each: (len(each), sorted(each)))
    rows = [(each, worth[each], worth[each | {member}], 1 / (n * comb(n - 1, len(each)))) for each in others]
    table = pd.DataFrame(rows, columns=["others", "without", "with", "weight"])
    return table.assign(gain=table["with"] - table["without"])


def value(worth: Worth, member: str) -> float:
    rows = marginals(worth, member)
    return float((rows["gain"] * rows["weight"]).sum())


def running_estimate(worth: Worth, member: str, draws: int, rng: np.random.Generator) -> Floats:
    """The mean gain after each of some random orders."""
    rows = marginals(worth, member)
    gains = rng.choice(rows["gain"].to_numpy(), draws, p=rows["weight"].to_numpy())
    return np.asarray(gains.cumsum() / np.arange(1, draws + 1))
