"""Headscope's k-means against scikit-learn's: can either keep the slider for k live?"""

import subprocess
import sys
from functools import partial

import numpy as np
from sklearn.cluster import KMeans

from headscope.core.analysis.clusters import MOST_CLUSTERS, Clusterings
from headscope.core.analysis.kmeans import kmeans

from .common import BERT_PAPER, show, timed

RUNS = 100


def measure(k: int) -> dict[str, object]:
    """The pages need every run's labels, for the stability of a clustering, so scikit-learn is fitted once for each."""
    points = BERT_PAPER.maps().values
    points = (points - points.mean(0)) / points.std(0)
    seconds, (_, inertias) = timed(partial(kmeans, points, k, RUNS, np.random.default_rng(0)))
    peer_seconds, fitted = timed(lambda: [KMeans(k, n_init=1, random_state=run).fit(points) for run in range(RUNS)])
    return {
        "k": k,
        "ms": 1000 * seconds,
        "scikit-learn's ms": 1000 * peer_seconds,
        "best inertia / its best": inertias.min() / min(each.inertia_ for each in fitted),
    }


def many(k: int) -> dict[str, object]:
    """500 maps, each one of the 67 with noise added."""
    values, rng = BERT_PAPER.maps().values, np.random.default_rng(0)
    points = ((values - values.mean(0)) / values.std(0))[rng.integers(len(values), size=500)]
    found = Clusterings(points + rng.normal(0, 0.7, points.shape))
    return {"k": k, "s": timed(lambda: found.at(k).firmness)[0]}


def import_seconds(module: str) -> float:
    return timed(partial(subprocess.check_call, [sys.executable, "-c", f"import {module}"]))[0]


if __name__ == "__main__":
    show(f"{RUNS} runs on 67 maps", [measure(k) for k in (2, 10, 20)])
    show("500 maps", [many(k) for k in (2, 10, 50, MOST_CLUSTERS)])
    modules = ("headscope.core.analysis.kmeans", "sklearn.cluster")
    show("Importing in a new process", [{"module": module, "s": import_seconds(module)} for module in modules])
