"""Do a cluster's masks hurt its own paradigms more than they hurt others?

`deltas[i, j]` is the change in accuracy, or in the mean margin, on paradigm `j` when paradigm `i`'s top heads are off.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
lazy from scipy.stats import ttest_ind_from_stats

from ..arrays import Bools, Floats
from ..seeds import generator

PERMUTATIONS = 9999


def residuals(deltas: Floats) -> Floats:
    """What is left of each cell when its mask's strength and its paradigm's fragility are removed; 0 on the diagonal.

    Their product goes as well as their sum, since a strong mask does more than additive harm to a fragile paradigm.
    """
    off = ~np.eye(len(deltas), dtype=bool)
    left, strength, fragility = _two_way(deltas, off)
    product = _two_way(np.outer(strength, fragility), off)[0]
    size = (product**2).sum()
    return np.asarray(left - product * (left * product).sum() / size if size > 1e-18 else left)


def _two_way(table: Floats, off: Bools) -> tuple[Floats, Floats, Floats]:
    """Least-squares row and column effects off the diagonal, and what they leave."""
    n = len(table)
    centred = (table - table[off].mean()) * off
    rows, columns = centred.sum(1), centred.sum(0)
    row_effect, column_effect = ((n - 1) * rows + columns) / (n * (n - 2)), ((n - 1) * columns + rows) / (n * (n - 2))
    return (centred - row_effect[:, None] - column_effect) * off, row_effect, column_effect


def _equally_spread(cells: Floats) -> Floats:
    """Fragile paradigms vary more, and may cluster for that reason alone; scaling makes labels exchangeable."""
    cells = np.where(np.abs(cells) > 1e-12, cells, 0)
    for axis in (0, 1) * 3:
        spread = np.sqrt((cells**2).mean(axis, keepdims=True))
        cells = cells / np.where(spread > 0, spread, 1)
    return cells


def permutation_test(deltas: Floats, groups: Mapping[int, Bools], permutations: int = PERMUTATIONS) -> pd.DataFrame:
    """Each group's extra change among its own members, with a one-sided p value from permuted labels.

    `p_adjusted` is Holm's. A group of one, or one that leaves fewer than two others, cannot be tested and gets NaN.
    """
    n = len(deltas)
    table = pd.DataFrame(np.nan, index=list(groups), columns=["effect", "p", "p_adjusted"])
    testable = {name: members for name, members in groups.items() if 2 <= members.sum() <= n - 2}
    if not testable:
        return table
    left = residuals(deltas)
    scaled = _equally_spread(left)
    orders = generator("permutation test").permuted(np.tile(np.arange(n), (permutations, 1)), axis=1)
    nulls: dict[int, Floats] = {}
    for name, members in testable.items():
        size, cells = int(members.sum()), np.ix_(members, members)
        if size not in nulls:
            drawn = (orders < size).astype(float)
            nulls[size] = np.einsum("pi,pi->p", drawn @ scaled, drawn)
        table.loc[name, "effect"] = left[cells].sum() / (size * (size - 1))
        table.loc[name, "p"] = (1 + (nulls[size] <= scaled[cells].sum() + 1e-9).sum()) / (1 + permutations)
    ranked = table["p"].dropna().sort_values()
    table["p_adjusted"] = (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1)
    return table


def inside_and_outside(deltas: Floats, members: Bools) -> tuple[Floats, Floats]:
    """The group's masks on its own paradigms (each mask's own too, as in the paper), and on all the others."""
    return deltas[np.ix_(members, members)].ravel(), deltas[np.ix_(members, ~members)].ravel()


def paper_test(deltas: Floats, groups: Mapping[int, Bools]) -> pd.DataFrame:
    """Welch's two-sided t-test of inside against outside, with Bonferroni's correction."""
    table = pd.DataFrame(np.nan, index=list(groups), columns=["inside", "outside", "t", "p", "p_adjusted"])
    for name, members in groups.items():
        sides = inside_and_outside(deltas, members)
        table.loc[name, ["inside", "outside"]] = [side.mean() if len(side) else np.nan for side in sides]
        if min(map(len, sides)) > 1 and max(map(np.ptp, sides)) > 1e-9:
            # From the moments, since `ttest_ind` prints a warning where all the cells of one side are equal.
            moments = [each for side in sides for each in (side.mean(), side.std(ddof=1), len(side))]
            result = ttest_ind_from_stats(*moments, equal_var=False)
            table.loc[name, ["t", "p"]] = [result.statistic, result.pvalue]
    table["p_adjusted"] = (table["p"] * table["p"].count()).clip(upper=1)
    return table
