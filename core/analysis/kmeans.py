"""Many runs of k-means at once.

With some dozens of points, a scikit-learn fit is nearly all overhead, and importing it takes longer than a page may.
Here a hundred runs are a few array operations on the points' inner products.
"""

import numpy as np

from ..arrays import Floats, Ints


def squared_distances(points: Floats) -> Floats:
    products = points @ points.T
    distances = np.maximum(np.diag(products)[:, None] + np.diag(products) - 2 * products, 0)
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)


def kmeans(points: Floats, k: int, runs: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Labels `[runs, points]` and inertias `[runs]`, by greedy k-means++ and Lloyd's steps. No cluster is empty."""
    distances = squared_distances(points)
    centres = _first_centres(distances, k, runs, rng)
    labels: Ints = distances[centres].argmin(1)
    np.put_along_axis(labels, centres, np.arange(k), axis=1)
    moving = np.arange(runs)
    inertia = np.zeros(runs)
    for _ in range(300):
        current = labels[moving]
        member = current[:, None, :] == np.arange(k)[:, None]
        shares = member / member.sum(2, keepdims=True)
        mean_distance = shares @ distances
        to_centre = mean_distance - (mean_distance * shares).sum(2, keepdims=True) / 2
        inertia[moving] = np.take_along_axis(to_centre, current[:, None], 1).sum((1, 2))
        # A point moves only for a real gain, and a run stops before a step that would empty a cluster.
        nearest = (to_centre - 1e-12 * member).argmin(1)
        full = (nearest[:, None, :] == np.arange(k)[:, None]).any(2).all(1)
        moved = full & (nearest != current).any(1)
        moving = moving[moved]
        labels[moving] = nearest[moved]
        if not len(moving):
            break
    return labels, inertia


def _first_centres(distances: Floats, k: int, runs: int, rng: np.random.Generator) -> Ints:
    run = np.arange(runs)
    centres = np.empty((runs, k), int)
    centres[:, 0] = rng.integers(len(distances), size=runs)
    nearest = distances[centres[:, 0]]
    for step in range(1, k):
        # The floor lets a copy of a centre be drawn when nothing else is left, but never a centre itself.
        weights = nearest + 1e-12
        np.put_along_axis(weights, centres[:, :step], 0, axis=1)
        totals = weights.cumsum(1)
        draws = rng.random((runs, 2 + int(np.log(k)), 1)) * totals[:, None, -1:]
        candidates = (totals[:, None] <= draws).sum(2)
        outcomes = np.minimum(distances[candidates], nearest[:, None])
        best = outcomes.sum(2).argmin(1)
        centres[:, step], nearest = candidates[run, best], outcomes[run, best]
    return centres


def silhouette(points: Floats, labels: Ints) -> float:
    """The mean silhouette, or NaN where it is not defined: for one cluster, or one for each point."""
    member = labels[:, None] == np.unique(labels)
    sizes = member.sum(0)
    if not 1 < len(sizes) < len(points):
        return float("nan")
    totals = np.sqrt(squared_distances(points)) @ member
    others = member @ sizes - 1
    inside = totals[member] / np.maximum(others, 1)
    outside = np.where(member, np.inf, totals / sizes).min(1)
    return float(np.where(others > 0, (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-12), 0).mean())
