"""Clusters of a study's paradigms, with their controls and tests."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd

from ..analysis import cluster_tests, clusters
from ..analysis.clusters import Clustering, Clusterings
from ..analysis.maps import Maps, correlations
from ..analysis.pruning import ONE_ORDER
from ..analysis.scaling import DEFAULT_SCALING, principal_plane, scale, seen_by_words
from ..arrays import Bools, Floats, Ints
from ..data.catalogue import title
from ..errors import HeadscopeError
from .heads import HeadStudy


@lru_cache(maxsize=32)
def _clusterings(maps: Maps, paradigms: tuple[str, ...], scaling: str) -> Clusterings:
    return Clusterings(scale(maps.only(paradigms).values, scaling))


@lru_cache(maxsize=8)
def _word_clusterings(study: HeadStudy, checksum: object) -> Clusterings:
    return Clusterings(np.stack(study.table("words")["point"].tolist()).astype(float))


@dataclass(frozen=True)
class Grouping:
    """Some of a study's paradigms in `k` clusters."""

    study: HeadStudy
    all_maps: Maps
    paradigms: tuple[str, ...]
    scaling: str
    k: int

    @cached_property
    def maps(self) -> Maps:
        return self.all_maps.only(self.paradigms)

    @property
    def clusterings(self) -> Clusterings:
        return _clusterings(self.all_maps, self.paradigms, self.scaling)

    @property
    def clustering(self) -> Clustering:
        return self.clusterings.at(self.k)

    @property
    def labels(self) -> Ints:
        return self.clustering.labels

    @property
    def phenomena(self) -> Ints:
        return np.unique(list(self.maps.phenomena.values()), return_inverse=True)[1]

    @cached_property
    def groups(self) -> dict[int, Bools]:
        return {cluster: self.labels == cluster for cluster in self.clustering.ids}

    def members(self, cluster: int) -> list[str]:
        return [name for name, label in zip(self.paradigms, self.labels, strict=True) if label == cluster]

    @cached_property
    def names(self) -> dict[int, str]:
        return self.clusterings.names(self.k, [title(name) for name in self.maps.phenomena.values()])

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "paradigm": self.paradigms,
                "phenomenon": list(self.maps.phenomena.values()),
                "cluster": self.labels,
                "name": [self.names[label] for label in self.labels],
                "firmness": self.clustering.firmness,
            }
        )

    def plane(self) -> tuple[Floats, str]:
        """Each paradigm's place on a 2-D map, and the method: the stored UMAP, or PCA where there is none."""
        if self.scaling not in self.study.finished("umap", "scaling"):
            return principal_plane(self.clusterings.points), "PCA"
        stored = self.study.table("umap")
        rows = stored[stored["scaling"] == self.scaling].set_index("paradigm")
        return rows.loc[list(self.paradigms), ["x", "y"]].to_numpy(), "UMAP"

    def near(self, neighbours: pd.DataFrame) -> Floats:
        """A place on the 2-D map for a new paradigm: among its three nearest, the nearer the more."""
        nearest = neighbours.head(3)
        places = self.plane()[0][[self.paradigms.index(name) for name in nearest["neighbour"]]]
        return np.asarray(np.average(places, 0, nearest["similarity"].clip(lower=0.01) ** 4))

    def similarity(self) -> Floats:
        points = self.clusterings.points
        return correlations(points[:, None], points[None])

    def in_study(self, other: HeadStudy) -> Grouping:
        """The same paradigms and settings, clustered by another study's values."""
        return Grouping(other, other.maps(), self.paradigms, self.scaling, self.k)

    def by_words(self) -> Clusterings | None:
        """The control: clusters from word counts alone."""
        if not self.study.has("words") or self.paradigms != tuple(self.study.settings.paradigms):
            return None
        return _word_clusterings(self.study, self.study.store.entry("words.parquet"))

    def overview(self, among: Iterable[HeadStudy]) -> pd.DataFrame:
        """A row for each cluster: how firm it is, whether a sibling run has it too, and whether words explain it."""
        groups = np.array(list(self.groups.values()))
        table = pd.DataFrame({"cluster": list(self.groups), "name": list(self.names.values())})
        table = table.assign(paradigms=groups.sum(1), firmness=groups @ self.clustering.firmness / groups.sum(1))

        def add(column: str, mark: str, measure: Callable[[Bools], Floats], least: float) -> None:
            table[column] = measure(groups)
            table[mark] = (table[column] >= least) & clusters.beyond_chance(groups, measure)

        if sibling := self.study.sibling(among):
            labels = self.in_study(sibling).labels
            add("retrained_overlap", "survives", partial(clusters.match, labels=labels), clusters.SAME_GROUP)
        if words := self.by_words():
            seen = seen_by_words(words.points)
            measure = partial(clusters.likeness, points=words.points)
            add("word_likeness", "words_explain", lambda members: measure(members & seen), clusters.SAME_WORDS)
            table["words_unseen"] = (groups & ~seen).sum(1)
            table.loc[(table["words_unseen"] > 0) & ((groups & seen).sum(1) < 2), "word_likeness"] = np.nan
        return table

    def words_caveat(self) -> str:
        """Says which paradigms the word control cannot see, if there are any."""
        words = self.by_words()
        unseen = [title(self.paradigms[at]) for at in np.flatnonzero(~seen_by_words(words.points))] if words else []
        if not unseen:
            return ""
        return (
            f"The word control can see nothing in {len(unseen)} of these paradigms, because both sides have the same "
            f"words, as when only their order differs. A cluster's likeness in words leaves them out, so words are "
            f"not ruled out for them: {'; '.join(unseen)}."
        )

    def marked(self, among: Iterable[HeadStudy]) -> pd.DataFrame:
        """The `table`, with the marks of each paradigm's cluster."""
        marks = self.overview(among).set_index("cluster").filter(["survives", "words_explain"])
        return self.table().join(marks, on="cluster")

    @property
    def can_be_tested(self) -> bool:
        done = self.study.finished("cross-pruning") | self.study.finished("paper-cross-pruning")
        return set(self.paradigms) <= done

    def deltas(self) -> Floats:
        """`[mask from, paradigm]`: the change in accuracy, for the paper's test. A classifier's is in one order."""
        study = self.study
        cells = study.paper_cross_pruning() if study.has("paper-cross-pruning") else study.cross_pruning()
        return self._square(cells, f"{ONE_ORDER}delta" if study.settings.training else "delta")

    def margin_deltas(self) -> Floats:
        """The same for the change in the mean margin, which Headscope's own test reads.

        Half of the pairs are in each order, so a lean to one position cancels in a mean of one-order margins too.
        """
        cells = self.study.cross_pruning()
        return self._square(
            cells, "margin_delta" if cells["margin_delta"].notna().all() else f"{ONE_ORDER}margin_delta"
        )

    def _square(self, cells: pd.DataFrame, column: str) -> Floats:
        table = cells.pivot(index="mask_from", columns="paradigm", values=column)
        if not set(self.paradigms) <= set(table.columns):
            raise HeadscopeError(
                f"Cross-pruning of {self.study.name!r} has reached {len(table.columns)} of {len(table)} paradigms.",
                "Let it finish, or choose another study.",
            )
        return table.loc[list(self.paradigms), list(self.paradigms)].to_numpy()

    def tests(self) -> pd.DataFrame:
        """Headscope's own test of each cluster, on margins, and the paper's beside it."""
        paper = cluster_tests.paper_test(self.deltas(), self.groups).add_prefix("paper_")
        table = cluster_tests.permutation_test(self.margin_deltas(), self.groups).join(paper)
        table = table.rename_axis("cluster").reset_index()
        table.insert(1, "name", table["cluster"].map(self.names))
        return table


def group(
    study: HeadStudy, k: int | None = None, scaling: str = DEFAULT_SCALING, among: HeadStudy | None = None
) -> Grouping:
    """Cluster a study's finished paradigms, or those that it shares with the study `among`."""
    maps = study.maps()
    shared = among.maps().phenomena if among else maps.phenomena
    paradigms = tuple(name for name in maps.paradigms if name in shared)
    if not paradigms:
        raise HeadscopeError("The two studies have no paradigm in common, so their clusters cannot be compared.")
    return Grouping(
        study, maps, paradigms, scaling, _clusterings(maps, paradigms, scaling).default_k if k is None else k
    )


def flows(one: Grouping, other: Grouping) -> pd.DataFrame:
    """Each paradigm's cluster on both sides. `other_matches` numbers the second side's after the first's."""
    return pd.DataFrame(
        {
            "paradigm": one.paradigms,
            "cluster": one.labels,
            "name": [one.names[label] for label in one.labels],
            "other_cluster": other.labels,
            "other_name": [other.names[label] for label in other.labels],
            "other_matches": clusters.align(other.labels, one.labels),
        }
    )


def purities(*groupings: Grouping) -> pd.DataFrame:
    """The paper's Table 5: the purity of many runs against each study's clusters, and against the phenomena."""
    first = groupings[0]
    runs = {each.study.name: each.clustering.reruns for each in groupings}
    if words := first.by_words():
        runs["words alone"] = words.at(first.k).reruns
    runs["random clusters"] = clusters.random_runs(len(first.paradigms), first.k)
    references = {each.study.name: each.labels for each in groupings} | {"the phenomena": first.phenomena}
    rows = [
        (name, against, *clusters.mean_purity(labels, reference))
        for against, reference in references.items()
        for name, labels in runs.items()
    ]
    return pd.DataFrame(rows, columns=["runs_of", "against", "purity", "sd"])


def map_agreement(one: HeadStudy, other: HeadStudy) -> pd.DataFrame:
    """For each shared paradigm, how well two studies of one model agree on its map."""
    first, second = one.maps(), other.maps()
    names = [name for name in first.paradigms if name in second.phenomena]
    return pd.DataFrame(
        {
            "paradigm": names,
            "correlation": correlations(first.only(names).values, second.only(names).values),
            "top_ten_shared": [len(set(first.mean([name]).top()) & set(second.mean([name]).top())) for name in names],
        }
    )
