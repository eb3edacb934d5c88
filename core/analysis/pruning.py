"""What a mask did to a set of items."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from .maps import Z

ONE_ORDER = "one_order_"
"""Begins the name of a column that shows a classifier each pair in one order only, as the paper does."""
MEASURES = ("baseline", "pruned", "delta", "low", "high")
CURVE_MEASURES = {
    "accuracy": ("baseline", "pruned"),
    "margin": ("margin_before", "margin_after"),
    "one_order": (f"{ONE_ORDER}baseline", f"{ONE_ORDER}pruned"),
}
"""The columns that have each, before and after."""


@dataclass(frozen=True)
class Margins:
    """Of some items under one mask. What may be only rounding is exactly zero."""

    fair: Floats
    ties: Bools
    """The items whose sides are the same tokens. No answer to them is right."""
    one_order: Floats | None = None
    """A classifier's, in the paper's one order."""

    @property
    def tosses(self) -> Bools:
        """The items with different tokens that the model cannot tell apart."""
        return np.asarray((self.fair == 0) & ~self.ties)


def credit(margins: Floats, ties: Bools) -> Floats:
    """The chance of a right answer to each item: a half for a coin toss, and none for a tie."""
    return np.asarray((0.5 + 0.5 * np.sign(np.asarray(margins, float))) * ~ties)


def outcome(before: Margins, after: Margins) -> dict[str, float]:
    """The counts from which accuracies and their intervals follow, and the mean margins with their change's error."""
    change = (after.fair - before.fair).astype(float)
    row = {"pairs": len(change)} | _counts(before.fair, after.fair, before.ties)
    row |= {"tosses": int(after.tosses.sum()), "margin_se": float(change.std() / np.sqrt(max(len(change) - 1, 1)))}
    if before.one_order is not None and after.one_order is not None:
        row |= {ONE_ORDER + name: n for name, n in _counts(before.one_order, after.one_order, before.ties).items()}
    return row


def _counts(before: Floats, after: Floats, ties: Bools) -> dict[str, float]:
    """A coin toss counts as the share of tosses that would lose or gain an answer, which widens the interval."""
    was, now = credit(before, ties), credit(after, ties)
    return {
        "right_before": float(was.sum()),
        "lost": float((was * (1 - now)).sum()),
        "gained": float(((1 - was) * now).sum()),
        "margin_before": float(before.mean()),
        "margin_after": float(after.mean()),
    }


def with_accuracy(counts: pd.DataFrame) -> pd.DataFrame:
    """Add the `MEASURES`: accuracy before and after, and the change with its paired 95% interval.

    The interval is Bonett and Price's adjusted Wald.
    """
    added: dict[str, Floats] = {}
    pairs = counts["pairs"].to_numpy(float)
    for prefix in ("", ONE_ORDER):
        if f"{prefix}lost" in counts:
            right, lost, gained = (counts[prefix + name].to_numpy(float) for name in ("right_before", "lost", "gained"))
            down, up = (lost + 1) / (pairs + 2), (gained + 1) / (pairs + 2)
            reach = Z * np.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
            interval = np.maximum(up - down - reach, -1), np.minimum(up - down + reach, 1)
            values = right / pairs, (right - lost + gained) / pairs, (gained - lost) / pairs, *interval
            added |= {prefix + name: value for name, value in zip(MEASURES, values, strict=True)}
    return pd.concat([counts, pd.DataFrame(added, counts.index)], axis=1)


def measures(rows: pd.DataFrame) -> list[str]:
    """Those of the `CURVE_MEASURES` that these rows of the curves have."""
    return [name for name, (_, after) in CURVE_MEASURES.items() if after in rows and rows[after].notna().all()]


def curve(rows: pd.DataFrame, measure: str = "accuracy") -> pd.DataFrame:
    """A mean over paradigms by the number of heads off, from 0: the top heads, and random ones with a 95% interval.

    Where the rows have them, the `unrelated` heads follow, and the cost to `others`. The margins that version
    0.1.0 stored have no errors, and so get no interval.
    """
    before, after = CURVE_MEASURES[measure]
    means = rows.groupby(["heads", rows["draw"] > 0])[after].mean().unstack()
    means.loc[0] = rows.groupby("paradigm")[before].first().mean()
    table = {"top": means[False], "random": means[True]}
    if measure != "margin" or "margin_se" in rows:
        reach = _reach(rows[rows["draw"] > 0], measure).reindex(means.index, fill_value=0)
        ends = {"low": means[True] - reach, "high": means[True] + reach}
        table |= {name: end if measure == "margin" else end.clip(0, 1) for name, end in ends.items()}
    top = rows[rows["draw"] == 0]
    for control in ("unrelated", "others"):
        # A mean over other paradigms than the top heads' would not be a control for them.
        if f"{control}_{after}" in top and top[f"{control}_{after}"].notna().all():
            whole = pd.Series({0: top[f"{control}_{before}"].mean()})
            table[control] = pd.concat([whole, top.groupby("heads")[f"{control}_{after}"].mean()])
    return pd.DataFrame(table).sort_index().rename_axis("heads").reset_index()


def _reach(rows: pd.DataFrame, measure: str) -> pd.Series:
    """By the number of heads off, half the 95% interval of the mean change."""
    if measure == "margin":
        halves = Z * rows["margin_se"]
    else:
        prefix = ONE_ORDER if measure == "one_order" else ""
        halves = (rows[f"{prefix}high"] - rows[f"{prefix}low"]) / 2
    # Paradigms have different items, and so independent errors. Several draws on one paradigm do not.
    squares = (halves**2).groupby([rows["heads"], rows["paradigm"]]).mean().groupby("heads")
    return squares.sum() ** 0.5 / squares.size()


def at_chance(right: Floats, pairs: Floats) -> Bools:
    """Whether an accuracy cannot be told from guessing."""
    return np.asarray(np.abs(right - pairs / 2) <= Z * np.sqrt(pairs) / 2)


def below_chance(right: Floats, pairs: Floats) -> Bools:
    """Whether the model clearly prefers the starred sentence."""
    return np.asarray(pairs / 2 - right > Z * np.sqrt(pairs) / 2)


def confidence(margins: Floats) -> Floats:
    """The probability that the judge gives to the good sentence."""
    return np.asarray(0.5 + 0.5 * np.tanh(margins / 2))
