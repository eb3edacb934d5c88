"""Classifiers that read a concept from activations. Every accuracy is on held-out nouns."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import cholesky, solve_triangular
lazy from scipy.optimize import minimize
lazy from scipy.special import expit
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler
lazy from sklearn.tree import DecisionTreeClassifier
lazy from threadpoolctl import ThreadpoolController

from ..arrays import Bools, Floats

PENALTY = 100.0
"""On the squared weights, for activations whose dimensions have a variance of 1 on average."""
_CURVATURE = 0.08
"""A typical second derivative of the logistic loss. It sets only how fast a fit converges."""
_TOLERANCE = 0.01


@dataclass(frozen=True)
class Data:
    x: Floats
    """`[nouns, width]`."""
    y: Bools
    held_out: Bools

    def through(self, edit: Callable[[Floats], Floats]) -> Data:
        return Data(edit(self.x), self.y, self.held_out)

    @property
    def training(self) -> tuple[Floats, Bools]:
        return self.x[~self.held_out], self.y[~self.held_out]

    def accuracy(self, predict: Callable[[Floats], Bools]) -> float:
        return float((predict(self.x[self.held_out]) == self.y[self.held_out]).mean())


@dataclass(frozen=True)
class Probe:
    weights: Floats
    bias: float

    @classmethod
    def stored(cls, array: Floats) -> Probe:
        """From the weights, then the bias."""
        return cls(array[:-1], float(array[-1]))

    def probabilities(self, x: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh((x @ self.weights + self.bias) / 2))

    def __call__(self, x: Floats) -> Bools:
        return self.probabilities(x) > 0.5

    @property
    def direction(self) -> Floats:
        return np.asarray(self.weights / (np.linalg.norm(self.weights) or 1))


def nullspace_probes(x: Floats, y: Bools, penalty: float = PENALTY) -> Iterator[Probe]:
    """INLP's logistic regressions: each is the best one in the nullspace of all before it.

    Projecting the data equals keeping the weights out of the removed directions, so the data is never rewritten. Each
    fit runs in coordinates that make the loss nearly round, where L-BFGS needs a few steps in place of hundreds.
    """
    mean, threads = x.mean(0), ThreadpoolController()
    centred, signs, width = (x - mean).astype(np.float32), np.where(y, 1, -1).astype(np.float32), x.shape[1]
    gram = (centred.T @ centred).astype(float)
    strength = penalty * (np.trace(gram) / x.size or 1)
    factor = cholesky(_CURVATURE * gram + strength * np.eye(width))
    steps = solve_triangular(factor, np.eye(width)).astype(np.float32)
    bias_step = (_CURVATURE * len(x)) ** -0.5

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = steps @ point[:-1].astype(np.float32)
        margins = signs * (centred @ weights + bias_step * point[-1])
        pull = (-signs * expit(-margins)).astype(np.float32)
        slope = (pull @ centred + np.float32(strength) * weights) @ steps
        value = np.logaddexp(0, -margins).sum() + strength / 2 * weights @ weights
        return float(value), np.append(slope, bias_step * pull.sum()).astype(float)

    while True:
        # NumPy and SciPy each have a pool of threads, and on such small steps the two only get in each other's way.
        with threads.limit(limits=1):
            point = minimize(loss, np.zeros(width + 1), jac=True, method="L-BFGS-B", options={"gtol": _TOLERANCE}).x
        weights = steps @ point[:-1].astype(np.float32)
        yield Probe(weights, float(bias_step * point[-1] - mean @ weights))
        if (length := np.linalg.norm(removed := weights @ steps)) > 0:
            removed /= length
            steps -= np.outer(steps @ removed, removed)


def linear_accuracy(data: Data) -> float:
    return data.accuracy(next(nullspace_probes(*data.training)))


def nonlinear_accuracy(data: Data, seed: int) -> float:
    """Of a network with one hidden layer."""
    x, y = data.training
    epochs = -(-400 * 128 // len(x))
    network = MLPClassifier((128,), batch_size=min(128, len(x)), max_iter=epochs, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return data.accuracy(make_pipeline(StandardScaler(), network).fit(x, y).predict)


def position_accuracy(data: Data) -> float:
    """Of a small decision tree, for features such as a word's position."""
    return data.accuracy(DecisionTreeClassifier(max_leaf_nodes=16, random_state=0).fit(*data.training).predict)
