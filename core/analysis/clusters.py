"""Clusterings of paradigms, and how two of them compare."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
lazy from scipy.cluster import hierarchy
lazy from scipy.optimize import linear_sum_assignment

from ..arrays import Bools, Floats, Ints
from ..errors import HeadscopeError
from ..seeds import generator
from .kmeans import kmeans, silhouette, squared_distances

RUNS = 100
DEFAULT_K = 10
MOST_CLUSTERS = 100
SAME_GROUP = 0.5
"""Two groups count as the same when they share at least this part of their joint members (Jaccard's index)."""
SAME_WORDS = 0.1
"""Words explain a group only if its members' word counts have at least this mean cosine."""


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
        self.largest_k = min(MOST_CLUSTERS, len(points))
        self._found: dict[int, Clustering] = {}

    def at(self, k: int) -> Clustering:
        if not 1 <= k <= self.largest_k:
            limit = ", the number of paradigms" if self.largest_k == len(self.points) else ""
            raise HeadscopeError(f"k must be from 1 to {self.largest_k}{limit}; it is {k}.")
        previous = None
        for step in self._path(k):
            if step not in self._found:
                reruns, inertias = kmeans(self.points, step, RUNS, generator("k-means", step))
                best = reruns[inertias.argmin()]
                labels = pd.factorize(best)[0] + 1 if previous is None else align(best, previous)
                self._found[step] = Clustering(labels, float(inertias.min()), reruns)
            previous = self._found[step].labels
        return self._found[k]

    def _path(self, k: int) -> Sequence[int]:
        """Numbers and names are handed on from the default k outward, whichever k is asked for first.

        Among very many points every step would take too long, so there they are handed on in one.
        """
        if len(self.points) > MOST_CLUSTERS:
            return list(dict.fromkeys([self.default_k, k]))
        return range(self.default_k, k + 1) if k >= self.default_k else range(self.default_k, k - 1, -1)

    def names(self, k: int, phenomena: Sequence[str]) -> dict[int, str]:
        self.at(k)
        names: dict[int, Name] = {}
        for found in (self._found[step] for step in self._path(k)):
            members = {cluster: list(compress(phenomena, found.labels == cluster)) for cluster in found.ids}
            names = {cluster: name_cluster(each, names.get(cluster)) for cluster, each in members.items()}
        return {cluster: str(name) for cluster, name in names.items()}

    def elbow(self, most: int, also: int = 1) -> pd.DataFrame:
        """For every k up to `most`, and on the way to `also`."""
        ks = sorted({*range(1, min(most, self.largest_k) + 1), *self._path(also)})
        rows = [(k, self.at(k).inertia, silhouette(self.points, self.at(k).labels)) for k in ks]
        return pd.DataFrame(rows, columns=["k", "inertia", "silhouette"])


def overlap(one: Ints, other: Ints) -> Ints:
    """Members in common, by the sorted labels of each side."""
    return np.asarray((np.unique(one)[:, None] == one).astype(int) @ (other[:, None] == np.unique(other)))


def align(labels: Ints, reference: Ints) -> Ints:
    """Renumber clusters after the reference clusters that they match best (the Hungarian method)."""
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


def match(groups: Bools, labels: Ints) -> Floats:
    """Jaccard's index of each group (a row of members) with the cluster that is most like it."""
    clusters = (np.unique(labels)[:, None] == labels).astype(float)
    shared = groups @ clusters.T
    return np.asarray((shared / (groups.sum(-1, keepdims=True) + clusters.sum(1) - shared)).max(-1))


def likeness(groups: Bools, points: Floats) -> Floats:
    """The mean inner product of each group's members with one another; 0 for a group of one."""
    size = groups.sum(-1)
    total = ((groups @ points) ** 2).sum(-1) - groups @ (points**2).sum(1)
    return np.asarray(total / np.maximum(size * (size - 1), 1))


def beyond_chance(groups: Bools, measure: Callable[[Bools], Floats]) -> Bools:
    """Whether each group (a row of members) measures higher than 19 in 20 random groups of its size."""
    ranks = generator("random groups").permuted(np.tile(np.arange(groups.shape[1]), (400, 1)), axis=1)
    sizes, places = np.unique(groups.sum(1), return_inverse=True)
    bars = np.quantile([measure(ranks < size) for size in sizes], 0.95, axis=1)
    return np.asarray(measure(groups) > bars[places] + 1e-6)


@dataclass(frozen=True)
class Name:
    """One or two phenomena. A name is mixed if they are under three quarters of the cluster."""

    phenomena: tuple[str, ...]
    mixed: bool

    def __str__(self) -> str:
        return "Mixed: " * self.mixed + " + ".join(self.phenomena)

    def fits(self, members: Sequence[str]) -> bool:
        counts = [members.count(name) for name in self.phenomena]
        return min(counts) > 0 and (sum(counts) < 0.75 * len(members)) == self.mixed


def name_cluster(phenomena: Sequence[str], previous: Name | None = None) -> Name:
    """A name from the members' phenomena. The previous one stays for as long as it is as true as any."""
    counts = Counter(phenomena)
    first, *second = (name for name, _ in counts.most_common(2))
    candidates = [Name((first,), False), Name((first, *second), False), Name((first, *second), True)]
    best = next(name for name in candidates if name.fits(phenomena))
    if previous and previous.fits(phenomena) and previous.mixed == best.mixed and first in previous.phenomena:
        return previous
    return best


def dendrogram(points: Floats) -> tuple[Ints, Floats, Floats]:
    """Ward's tree: the order of its leaves, and each link's four positions (in leaves) and heights."""
    distances = np.sqrt(squared_distances(points))[np.triu_indices(len(points), 1)]
    tree = hierarchy.dendrogram(hierarchy.linkage(distances, "ward", optimal_ordering=True), no_plot=True)
    return np.array(tree["leaves"]), (np.array(tree["icoord"]) - 5) / 10, np.array(tree["dcoord"])
