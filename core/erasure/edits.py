"""Each eraser, made from what was learnt at a layer. Only AlterRep uses the strength."""

import numpy as np

from .erasers import Directions, Eraser, orthonormal


def inlp(learnt: Directions, strength: float) -> Eraser:
    return Eraser(np.zeros_like(learnt.mean), learnt.basis, learnt.basis)


def inlp_centred(learnt: Directions, strength: float) -> Eraser:
    return Eraser(learnt.mean, learnt.basis, learnt.basis)


def random(learnt: Directions, strength: float) -> Eraser:
    basis = orthonormal(learnt.random)
    return Eraser(np.zeros_like(learnt.mean), basis, basis)


def random_matched(learnt: Directions, strength: float) -> Eraser:
    """Each token moves exactly as far as under INLP, at right angles to INLP's directions."""
    rank = len(learnt.basis)
    elsewhere = orthonormal(np.vstack([learnt.basis, learnt.random[:rank]]))[rank:]
    return Eraser(np.zeros_like(learnt.mean), learnt.basis, elsewhere)


def leace(learnt: Directions, strength: float) -> Eraser:
    return Eraser(learnt.mean, learnt.leace[:1], learnt.leace[1:])


def rlace(learnt: Directions, strength: float) -> Eraser:
    """R-LACE seeks the orthogonal projection under which the best logistic probe does worst.

    No probe beats a constant just when the classes' means coincide, so at rank 1 this is its game's exact solution.
    """
    line = orthonormal(learnt.difference[None])
    return Eraser(np.zeros_like(learnt.mean), line, line)


def alterrep(learnt: Directions, strength: float) -> Eraser:
    return Eraser(learnt.mean, learnt.basis, learnt.basis * np.float32(1 + strength))
