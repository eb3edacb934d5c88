"""Clusterings of paradigms, and how two of them compare."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import HeadscopeError
from ..seeds import generator
from .kmeans import kmeans, silhouette, squared_distances

RUNS = 100
DEFAULT_K = 10
SAME_GROUP = 0.5
"""Two groups count as the same when they share at least this part of their joint members (Jaccard's index)."""


@dataclass(frozen=True)
class Clustering:
    labels: Ints
    """From the run with the least inertia."""
    inertia: float
    reruns: Ints
    """`[RUNS, points]`: the labels of every run."""

    @property
    def ids(self) -> list[int]:
        return sorted(set(self.labels.tolist()))

    @cached_property
    def firmness(self) -> Floats:
        """How often reruns put each point with its fellow members, or leave it alone if it has none."""
        together = self.reruns[:, :, None] == self.reruns[:, None, :]
        fellows = (self.labels[:, None] == self.labels) & ~np.eye(len(self.labels), dtype=bool)
        with_fellows = (together.mean(0) * fellows).sum(1) / np.maximum(fellows.sum(1), 1)
        return np.asarray(np.where(fellows.any(1), with_fellows, (together.sum(2) == 1).mean(0)))


class Clusterings:
    """The clusterings of some points for every k. A cluster keeps its number, counted from 1, as k moves."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.default_k = min(DEFAULT_K, max(len(points) // 2, 1))
        self._found: dict[int, Clustering] = {}

    def at(self, k: int) -> Clustering:
        if not 1 <= k <= len(self.points):
            raise HeadscopeError(f"k must be from 1 to {len(self.points)}, the number of paradigms; it is {k}.")
        # Numbers are handed on from the default k outward, so they do not depend on which k was asked for first.
        previous = None
        for step in range(self.default_k, k + 1) if k >= self.default_k else range(self.default_k, k - 1, -1):
            if step not in self._found:
                reruns, inertias = kmeans(self.points, step, RUNS, generator("k-means", step))
                best = reruns[inertias.argmin()]
                labels = pd.factorize(best)[0] + 1 if previous is None else align(best, previous)
                self._found[step] = Clustering(labels, float(inertias.min()), reruns)
            previous = self._found[step].labels
        return self._found[k]

    def elbow(self, most: int) -> pd.DataFrame:
        ks = range(1, min(most, len(self.points)) + 1)
        rows = [(k, self.at(k).inertia, silhouette(self.points, self.at(k).labels)) for k in ks]
        return pd.DataFrame(rows, columns=["k", "inertia", "silhouette"])


def overlap(one: Ints, other: Ints) -> Ints:
    """Members in common, by the sorted labels of each side."""
    return np.asarray((np.unique(one)[:, None] == one).astype(int) @ (other[:, None] == np.unique(other)))


def align(labels: Ints, reference: Ints) -> Ints:
    """Renumber clusters after the reference clusters that they match best (the Hungarian method)."""
    from scipy.optimize import linear_sum_assignment

    own, theirs = np.unique(labels), np.unique(reference)
    rows, columns = linear_sum_assignment(overlap(labels, reference), maximize=True)
    numbers = np.zeros(len(own), int)
    numbers[rows] = theirs[columns]
    numbers[numbers == 0] = theirs.max() + 1 + np.arange(len(own) - len(rows))
    return numbers[np.searchsorted(own, labels)]


def purity(labels: Ints, classes: Ints) -> float:
    """The share of points that are in their cluster's commonest class."""
    return float(overlap(labels, classes).max(1).sum() / len(labels))


def mean_purity(runs: Ints, classes: Ints) -> tuple[float, float]:
    """The mean and the standard deviation over runs."""
    purities = [purity(labels, classes) for labels in runs]
    return float(np.mean(purities)), float(np.std(purities))


def random_runs(points: int, k: int) -> Ints:
    return generator("random clusters", k).integers(k, size=(RUNS, points))


def best_match(members: np.typing.NDArray[np.bool_], labels: Ints) -> float:
    """Jaccard's index of a group with the cluster that is most like it."""
    clusters = np.unique(labels)[:, None] == labels
    return float(((clusters & members).sum(1) / (clusters | members).sum(1)).max())


def cluster_name(phenomena: Sequence[str]) -> str:
    """A name from the members' phenomena."""
    counts = Counter(phenomena).most_common(2)
    if counts[0][1] >= 0.75 * len(phenomena):
        return counts[0][0]
    both = " + ".join(name for name, _ in counts)
    return both if sum(count for _, count in counts) >= 0.75 * len(phenomena) else f"Mixed: {both}"


def dendrogram(points: Floats) -> tuple[Ints, Floats, Floats]:
    """Ward's tree: the order of its leaves, and each link's four positions (in leaves) and heights."""
    from scipy.cluster import hierarchy

    distances = np.sqrt(squared_distances(points))[np.triu_indices(len(points), 1)]
    tree = hierarchy.dendrogram(hierarchy.linkage(distances, "ward", optimal_ordering=True), no_plot=True)
    return np.array(tree["leaves"]), (np.array(tree["icoord"]) - 5) / 10, np.array(tree["dcoord"])
