"""What a mask did to a set of pairs."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from .maps import Z


def outcomes(before: Floats, after: Floats) -> pd.DataFrame:
    """One row of counts for each mask, from margins `[pairs]` and `[masks, pairs]`. A tie is not a right answer."""
    was, now = before > 0, np.atleast_2d(after) > 0
    return pd.DataFrame(
        {
            "pairs": len(before),
            "right_before": was.sum(),
            "lost": (was & ~now).sum(1),
            "gained": (~was & now).sum(1),
            "margin_before": np.float32(before.mean()),
            "margin_after": np.atleast_2d(after).mean(1).astype(np.float32),
        }
    )


def with_accuracy(counts: pd.DataFrame) -> pd.DataFrame:
    """Add accuracy before and after, and the change with its paired 95% interval (Bonett and Price's adjusted Wald)."""
    pairs, lost, gained = counts["pairs"], counts["lost"], counts["gained"]
    down, up = (lost + 1) / (pairs + 2), (gained + 1) / (pairs + 2)
    reach = Z * np.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return counts.assign(
        baseline=counts["right_before"] / pairs,
        pruned=(counts["right_before"] - lost + gained) / pairs,
        delta=(gained - lost) / pairs,
        low=(up - down - reach).clip(lower=-1),
        high=(up - down + reach).clip(upper=1),
    )


def curve(rows: pd.DataFrame) -> pd.DataFrame:
    """Mean accuracy by the number of heads off, from 0: the top heads, and the range of the random draws."""
    means = rows.groupby(["heads", "draw"])["pruned"].mean().unstack()
    means.loc[0] = rows.groupby("paradigm")["baseline"].first().mean()
    random = means.drop(columns=0)
    table = {"top": means[0], "random": random.mean(axis=1), "low": random.min(axis=1), "high": random.max(axis=1)}
    return pd.DataFrame(table).sort_index().reset_index()


def at_chance(right: Floats, pairs: Floats) -> np.typing.NDArray[np.bool_]:
    """Whether an accuracy cannot be told from guessing, or is below it."""
    return np.asarray(right - pairs / 2 <= Z * np.sqrt(pairs) / 2)


def confidence(margins: Floats) -> Floats:
    """The probability that the judge gives to the good sentence."""
    return np.asarray(0.5 + 0.5 * np.tanh(margins / 2))
