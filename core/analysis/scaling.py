"""From maps `[paradigms, heads]`, or from words, to the points that are clustered."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
lazy from sklearn.feature_extraction import DictVectorizer
lazy from sklearn.preprocessing import normalize
lazy from umap.umap_ import UMAP

from ..arrays import Bools, Floats
from ..errors import unknown
from .maps import unit_length


def standardised(values: Floats, among: Floats) -> Floats:
    """Each head by its mean and spread `among` some paradigms. A head that never varies becomes 0."""
    spread = among.std(0)
    return np.asarray((values - among.mean(0)) / np.where(spread > 1e-12, spread, np.inf))


SCALINGS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "shape": lambda values, among: unit_length(standardised(unit_length(values), unit_length(among))),
    "paper-unit": lambda values, among: unit_length(standardised(values, among)),
    "paper": standardised,
}
SCALING_TITLES = {
    "shape": "Shape only: unit length, standardised, unit length",
    "paper-unit": "Each head standardised, then unit length",
    "paper": "The paper's: each head standardised",
}
DEFAULT_SCALING = "shape"


def scale(values: Floats, scaling: str, among: Floats | None = None) -> Floats:
    """New maps are scaled as those that they are placed `among` were."""
    if scaling not in SCALINGS:
        raise unknown("scaling", scaling, SCALINGS)
    return SCALINGS[scaling](values.astype(float), (values if among is None else among).astype(float))


def word_points(paradigms: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Floats:
    """Each paradigm's good minus bad counts of words and bigrams, at unit length.

    Bigrams see pairs that differ only in word order. The points are rotated, so that distances remain and no word does.
    """

    def count(sentences: Sequence[str]) -> Counter[str]:
        counts = Counter[str]()
        for sentence in sentences:
            words = re.findall(r"\w+(?:['’]\w+)*", sentence.casefold())
            counts.update([*words, *map(" ".join, pairwise(["", *words, ""]))])
        return counts

    differences = []
    for good, bad in paradigms:
        counts = count(good)
        counts.subtract(count(bad))
        differences.append(dict(counts))
    # The counts are sparse, and a suite may have a million bigrams. Their inner products are all that is needed.
    counted = normalize(DictVectorizer().fit_transform(differences))
    spread, axes = np.linalg.eigh((counted @ counted.T).toarray())
    return np.asarray(axes * np.sqrt(spread.clip(0)))[:, ::-1]


def seen_by_words(points: Floats) -> Bools:
    """Which paradigms the word control sees. Where the counts of both sides are equal, a point has no length."""
    return np.asarray(np.linalg.norm(points, axis=1) > 0.5)


def principal_plane(points: Floats) -> Floats:
    """`[points, 2]`: the first two principal components."""
    left, spread, _ = np.linalg.svd(points - points.mean(0), full_matrices=False)
    return np.pad(left * spread, ((0, 0), (0, 2)))[:, :2]


def umap_plane(points: Floats) -> Floats:
    """`[points, 2]`. UMAP compiles for most of a minute on first use, so it is stored with the study."""
    return np.asarray(
        UMAP(n_neighbors=10, min_dist=0.4, random_state=0, n_jobs=1, compatibility_layout=True).fit_transform(points)
    )
