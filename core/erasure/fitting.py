"""All that is learnt and measured at one layer."""

from itertools import islice

import numpy as np
import pandas as pd

from . import leace, probes
from .erasers import ERASERS, Directions
from .probes import Data

DRAWN = 100


def fit(data: Data, classifiers: int, penalty: float, rng: np.random.Generator) -> tuple[Directions, pd.DataFrame]:
    """The erasers' directions, and each classifier's accuracy with `iteration` directions gone.

    `after_null` is that of a second series, trained on the activations that the whole first series was removed from.
    """
    x, y = data.training
    series = list(islice(probes.nullspace_probes(x, y, penalty), 2 * classifiers))
    first, second = np.reshape([data.accuracy(probe) for probe in series], (2, classifiers))
    directions = Directions(
        mean=x.mean(0),
        probe=np.append(series[0].weights, series[0].bias).astype(np.float32),
        classifiers=np.array([probe.direction for probe in series[:classifiers]], np.float16),
        random=rng.standard_normal((classifiers, x.shape[1])).astype(np.float16),
        difference=x[y].mean(0) - x[~y].mean(0),
        leace=leace.fit(x, y),
    )
    return directions, pd.DataFrame({"iteration": range(classifiers), "accuracy": first, "after_null": second})


def plane(data: Data, directions: Directions) -> pd.DataFrame:
    """Some held-out nouns of each class, along the first two classifiers' directions, to draw."""
    rows = np.concatenate([np.flatnonzero(data.held_out & (data.y == label))[:DRAWN] for label in (True, False)])
    points = (data.x[rows] - directions.mean) @ directions.classifiers[:2].T.astype(np.float32)
    x, y = np.pad(points, ((0, 0), (0, 2 - points.shape[1]))).T
    return pd.DataFrame({"label": data.y[rows], "x": x, "y": y})


def recovery(data: Data, directions: Directions, strength: float, seed: int) -> pd.DataFrame:
    """For each eraser: how far it moves the nouns, what the first probe says then, and what fresh probes recover."""
    first, rows = probes.Probe.stored(directions.probe), []
    for name in ["none", *ERASERS]:
        eraser = directions.eraser("inlp").first(0) if name == "none" else directions.eraser(name, strength)
        erased = data.through(eraser)
        moved = float(np.linalg.norm(erased.x - data.x) / (np.linalg.norm(data.x) or 1))
        fresh = probes.linear_accuracy(erased), probes.nonlinear_accuracy(erased, seed)
        rows.append((name, len(eraser.read), moved, erased.accuracy(first), *fresh))
    return pd.DataFrame(rows, columns=["eraser", "rank", "moved", "first_probe", "linear", "nonlinear"])
