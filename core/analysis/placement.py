"""Where a new paradigm's map lies among those of a study."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from .maps import Maps, correlations
from .scaling import scale

RESAMPLES = 500
SURE = 0.8
"""The share of resamples in which one phenomenon must be nearest."""
UNRELATED = 0.95
"""The nearest must be more alike than this share of the study's paradigms of different phenomena are."""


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


def verdict(near: pd.DataFrame, maps: Maps, scaling: str) -> str:
    """The phenomenon that the new paradigm is like, or why there is no telling."""
    points, phenomena = scale(maps.values, scaling), np.array(list(maps.phenomena.values()))
    unrelated = correlations(points[:, None], points[None])[phenomena[:, None] != phenomena]
    shares, first = near.groupby("phenomenon")["nearest_share"].sum(), near.iloc[0]
    if not len(unrelated):
        return "cannot tell: the study has only one phenomenon"
    if first["low"] <= 0 or first["similarity"] <= np.quantile(unrelated, UNRELATED):
        return "cannot tell: no paradigm is nearer than unrelated ones are to each other"
    if shares[first["phenomenon"]] < SURE:
        return "cannot tell: the nearest phenomenon changes with the pairs chosen"
    return f"like {first['phenomenon']}"
