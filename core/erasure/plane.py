"""INLP in two dimensions, where it can be watched."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats


@dataclass(frozen=True)
class Round:
    points: Floats
    direction: Floats
    """Of the classifier that is fitted to the points."""
    accuracy: float


def rounds(points: Floats, labels: Bools) -> list[Round]:
    """Before each projection, and after both. The classifiers are linear discriminants."""
    found, points = [], points - points.mean(0)
    for _ in range(3):
        gap = points[labels].mean(0) - points[~labels].mean(0)
        weights = np.linalg.pinv(np.cov(points.T), rtol=1e-6) @ gap * (np.abs(points).max() > 1e-4)
        direction = weights / (np.linalg.norm(weights) or 1)
        found.append(Round(points, direction, float(((points @ direction > 0) == labels).mean())))
        points = points - np.outer(points @ direction, direction)
    return found
