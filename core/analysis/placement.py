"""Where a new paradigm's map lies among those of a study."""

from enum import StrEnum

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..data.task import FEWEST_PAIRS
from .maps import Maps, correlations
from .scaling import scale

RESAMPLES = 500
SURE = 0.8
"""The share of resamples in which one phenomenon must be nearest."""
UNRELATED = 0.95
"""The nearest must be more alike than this share of the study's paradigms of different phenomena are."""


class Verdict(StrEnum):
    """Whether a paradigm is like its nearest neighbour's phenomenon, or why there is no telling."""

    ALIKE = "like"
    TOO_FEW = f"there are fewer than {FEWEST_PAIRS} pairs"
    GUESSING = "the model may be guessing on these pairs"
    REVERSED = "the model prefers the starred sentences"
    ONE_PHENOMENON = "the study has only one phenomenon"
    NONE_NEAR = "no paradigm is nearer than unrelated ones are to each other"
    UNSTEADY = "the nearest phenomenon changes with the pairs chosen"

    def in_words(self, phenomenon: str) -> str:
        return f"like {phenomenon}" if self is Verdict.ALIKE else f"cannot tell: {self}"


def neighbours(by_item: Floats, maps: Maps, scaling: str, rng: np.random.Generator) -> pd.DataFrame:
    """The study's paradigms, nearest first, from the new values `[pairs, heads]`. Intervals resample the pairs."""
    weights = rng.multinomial(len(by_item), np.full(len(by_item), 1 / len(by_item)), RESAMPLES) / len(by_item)
    new = scale(np.vstack([by_item.mean(0), weights @ by_item]), scaling, maps.values)
    points = scale(maps.values, scaling)
    similarity, *resampled = np.array([correlations(each, points) for each in new])
    # Resampling adds noise, which lowers every similarity, so only its spread is used.
    low, high = similarity + np.quantile(resampled - np.mean(resampled, 0), [0.025, 0.975], axis=0)
    table = {"neighbour": maps.paradigms, "phenomenon": list(maps.phenomena.values()), "similarity": similarity}
    share = np.bincount(np.argmax(resampled, 1), minlength=len(points)) / RESAMPLES
    frame = pd.DataFrame(table).assign(low=low.clip(-1), high=high.clip(max=1), nearest_share=share)
    return frame.sort_values("similarity", ascending=False, kind="stable", ignore_index=True)


def verdict(near: pd.DataFrame, maps: Maps, scaling: str) -> Verdict:
    points, phenomena = scale(maps.values, scaling), np.array(list(maps.phenomena.values()))
    unrelated = correlations(points[:, None], points[None])[phenomena[:, None] != phenomena]
    shares, first = near.groupby("phenomenon")["nearest_share"].sum(), near.iloc[0]
    if not len(unrelated):
        return Verdict.ONE_PHENOMENON
    if first["low"] <= 0 or first["similarity"] <= np.quantile(unrelated, UNRELATED):
        return Verdict.NONE_NEAR
    if shares[first["phenomenon"]] < SURE:
        return Verdict.UNSTEADY
    return Verdict.ALIKE
