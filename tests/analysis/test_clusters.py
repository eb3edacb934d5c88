import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.cluster import KMeans

from headscope.core import HeadscopeError
from headscope.core.analysis import cluster_tests, clusters, scaling
from headscope.core.analysis.clusters import Clusterings
from headscope.core.analysis.kmeans import kmeans, silhouette

rng = np.random.default_rng


def blobs(spread, seed=0):
    truth = np.repeat(np.arange(10), 7)[:67]
    return rng(seed).normal(size=(10, 20))[truth] + rng(seed + 1).normal(0, spread, (67, 20)), truth


def test_kmeans_finds_what_scikit_learn_finds():
    points, _ = blobs(0.6)
    ours, theirs = Clusterings(points).at(10), KMeans(10, n_init=50, random_state=0).fit(points)
    assert metrics.adjusted_rand_score(ours.labels, theirs.labels_) == 1
    assert ours.inertia == pytest.approx(theirs.inertia_)


def test_single_runs_are_as_good_as_scikit_learns():
    points, _ = blobs(1.5)
    theirs = [KMeans(10, n_init=1, random_state=seed).fit(points).inertia_ for seed in range(60)]
    assert kmeans(points, 10, 200, rng(0))[1].mean() == pytest.approx(np.mean(theirs), rel=0.01)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_no_cluster_is_empty_even_among_equal_points(size, k, seed):
    points = rng(seed).integers(2, size=(size, 2)).astype(float)
    labels, inertia = kmeans(points, min(k, size), 5, rng(seed))
    assert all(len(set(run)) == min(k, size) for run in labels)
    assert np.isfinite(inertia).all()


@pytest.mark.parametrize("k", [2, 10, 40])
def test_the_silhouette_is_scikit_learns(k):
    points, _ = blobs(1.0)
    labels = Clusterings(points).at(k).labels
    assert silhouette(points, labels) == pytest.approx(metrics.silhouette_score(points, labels))


def test_the_extremes_of_k():
    found = Clusterings(blobs(1.0)[0][:9])
    assert (found.at(1).firmness == 1).all()
    assert (found.at(9).firmness == 1).all()
    assert found.elbow(20)["silhouette"].isna().tolist() == [True] + [False] * 7 + [True]
    with pytest.raises(HeadscopeError, match="from 1 to 9"):
        found.at(10)


def test_numbers_stay_put_as_k_moves_whichever_k_comes_first():
    points, _ = blobs(0.3)
    upward, jumping = Clusterings(points), Clusterings(points)
    for k in range(5, 14):
        assert (upward.at(k).labels == upward.at(k + 1).labels).mean() > 0.6
    for k in (14, 5, 9):
        np.testing.assert_array_equal(jumping.at(k).labels, upward.at(k).labels)


def test_purity_of_a_worked_example():
    labels = np.repeat([1, 2, 3], [4, 3, 3])
    assert clusters.purity(labels, np.array([0, 0, 0, 1, 1, 1, 2, 2, 0, 1])) == (3 + 2 + 1) / 10


@given(st.integers(0, 999))
def test_purity_and_alignment_agree_with_brute_force(seed):
    labels, reference = (rng([seed, side]).permutation(np.arange(18) % 4) + 1 for side in (0, 1))
    table = metrics.cluster.contingency_matrix(reference, labels)
    assert clusters.purity(labels, reference) == table.max(0).sum() / 18
    best = max(table[range(4), order].sum() for order in itertools.permutations(range(4)))
    aligned = clusters.align(labels, reference)
    assert (aligned == reference).sum() == best
    assert metrics.adjusted_rand_score(aligned, labels) == 1


def test_alignment_is_not_greedy_and_numbers_new_clusters_afresh():
    labels, reference = np.repeat([1, 1, 2, 3], [3, 2, 2, 1]), np.repeat([5, 7, 5, 5], [3, 2, 2, 1])
    np.testing.assert_array_equal(clusters.align(labels, reference), np.repeat([7, 5, 8], [5, 2, 1]))


def test_a_cluster_is_named_for_its_phenomena():
    names = [str(clusters.name_cluster(list(each))) for each in ("A", "AAAB", "AABB", "AABCD")]
    assert names == ["A", "A", "A + B", "Mixed: A + B"]


@pytest.mark.parametrize(("members", "name"), [("BBBAA", "A + B"), ("BBBBA", "A + B"), ("BB", "B"), ("ABCC", "C + A")])
def test_a_name_stays_while_it_is_true(members, name):
    assert str(clusters.name_cluster(list(members), clusters.name_cluster(list("AABB")))) == name


def test_a_mark_needs_more_than_chance():
    labels = np.repeat(np.arange(5), 6)
    points = np.eye(5)[labels]
    for measure in (lambda groups: clusters.match(groups, labels), lambda groups: clusters.likeness(groups, points)):
        assert measure(labels == 2) == 1
        groups = np.array([labels == 2, np.arange(30) % 6 == 0, np.ones(30, bool), np.arange(30) == 0])
        assert clusters.beyond_chance(groups, measure).tolist() == [True, False, False, False]


@pytest.mark.parametrize("name", scaling.SCALINGS)
def test_scaling_survives_a_constant_head_an_empty_map_and_one_paradigm(name):
    values = rng(0).normal(size=(5, 6))
    values[:, 0], values[2] = 0, 0
    assert np.isfinite(scaling.scale(values, name)).all()
    assert not scaling.scale(values[:1], name).any()


def test_the_papers_scaling_standardises_each_head():
    values = rng(0).normal(size=(9, 4))
    np.testing.assert_allclose(scaling.scale(values, "paper"), stats.zscore(values))


def test_word_points_keep_the_distances_of_good_minus_bad_counts():
    same, reordered = (["He ran."], ["Him ran."]), (["a b"], ["b a"])
    points = scaling.word_points([same, (["he sat"], ["him sat"]), reordered, reordered, (["a b."], ["A b"])])
    # The first two share 4 of their 6 differences: the pronouns, alone and at the start of a sentence.
    expected = [[1, 4 / 6, 0, 0, 0], [4 / 6, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 0]]
    np.testing.assert_allclose(points @ points.T, expected, atol=1e-9)
    assert scaling.seen_by_words(points).tolist() == [True, True, True, True, False]


def test_the_papers_test_is_scipys_with_bonferroni():
    deltas = rng(0).normal(size=(9, 9))
    groups = {1: np.arange(9) < 3, 2: (np.arange(9) > 2) & (np.arange(9) < 8), 3: np.arange(9) == 8}
    table = cluster_tests.paper_test(deltas, groups)
    expected = stats.ttest_ind(deltas[:3, :3].ravel(), deltas[:3, 3:].ravel(), equal_var=False)
    assert table.loc[1, ["t", "p"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    assert table.loc[1, "p_adjusted"] == pytest.approx(min(2 * expected.pvalue, 1))
    assert np.isnan(table.loc[3, "t"])


def test_residuals_are_those_of_least_squares_without_the_diagonal():
    deltas, off = rng(0).normal(size=(7, 7)), ~np.eye(7, dtype=bool)
    rows, columns = np.nonzero(off)
    design = np.hstack([np.eye(7)[rows], np.eye(7)[columns]])
    effects = np.linalg.lstsq(design, deltas[off])[0]
    design = np.column_stack([design, effects[rows] * effects[7 + columns]])
    expected = deltas[off] - design @ np.linalg.lstsq(design, deltas[off])[0]
    np.testing.assert_allclose(cluster_tests.residuals(deltas + 100 * np.eye(7))[off], expected, atol=1e-9)


def test_the_permutation_p_value_is_scipys_exact_one():
    deltas, members = rng(3).normal(size=(9, 9)), np.arange(9) < 3
    cells = cluster_tests._equally_spread(cluster_tests.residuals(deltas))
    exact = stats.permutation_test(
        (np.arange(3), np.arange(3, 9)), lambda inside, _: cells[np.ix_(inside, inside)].sum(), alternative="less"
    )
    assert cluster_tests.permutation_test(deltas, {1: members})["p"][1] == pytest.approx(exact.pvalue, abs=0.015)


def simulated(seed, shared=0.0):
    """Paradigms that all rely on the same heads, and differ in fragility and noise. `shared` adds real groups."""
    random, n, heads = rng(seed), 40, 60
    fragility, noise = random.lognormal(0, 0.6, (2, n, 1))
    own = shared * random.exponential(size=(5, heads)) ** 2
    truth = fragility * (random.exponential(size=heads) ** 2 + own[np.arange(n) % 5])
    values = truth + noise * random.normal(0, 1.5, (n, heads))
    masks = values >= np.sort(values)[:, [-10]]
    accuracy = 1 - 0.5 * np.tanh(masks @ truth.T / 200)
    return values, random.binomial(100, accuracy) / 100 - 1


def p_values(seed, name, shared=0.0):
    values, deltas = simulated(seed, shared)
    labels = kmeans(scaling.scale(values, name), 5, 1, rng(seed))[0][0]
    groups = {cluster: labels == cluster for cluster in range(5)}
    return cluster_tests.permutation_test(deltas, groups, 399), cluster_tests.paper_test(deltas, groups)


@pytest.mark.parametrize("name", ["shape", "paper"])
def test_the_sound_test_rejects_at_its_nominal_rate_and_the_papers_does_not(name):
    sound, paper = (
        np.concatenate([table["p"].dropna() for table in tables])
        for tables in zip(*(p_values(seed, name) for seed in range(150)), strict=True)
    )
    assert (sound <= 0.05).mean() == pytest.approx(0.05, abs=0.025)
    assert (paper <= 0.05).mean() > 0.2


def test_the_sound_test_finds_real_groups():
    assert (p_values(0, "shape", shared=1.0)[0]["p_adjusted"] <= 0.05).sum() >= 4


def test_groups_that_cannot_be_tested_get_no_p_value():
    for n in (1, 2, 3, 8):
        table = cluster_tests.permutation_test(np.zeros((n, n)), {1: np.ones(n, bool), 2: np.arange(n) == 0})
        assert table.isna().all().all()
    assert cluster_tests.permutation_test(np.zeros((8, 8)), {1: np.arange(8) < 4})["p"][1] == 1


def test_many_paradigms_are_clustered_at_any_k_up_to_a_stated_limit():
    found = clusters.Clusterings(np.random.default_rng(0).normal(size=(120, 8)))
    assert len(found.at(100).ids) == len(found.names(100, ["a"] * 120)) == 100
    assert set(found.at(10).ids) <= set(found.at(100).ids)
    assert found.elbow(3, 100)["k"].tolist() == [1, 2, 3, 10, 100]
    with pytest.raises(HeadscopeError, match="from 1 to 100; it is 101"):
        found.at(101)
