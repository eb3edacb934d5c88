"""Erasers. Each is the same kind of value, a low-rank edit, and all of a layer's are made from a few stored arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..errors import HeadscopeError, unknown

ERASERS = {
    "inlp": "INLP (the paper's)",
    "inlp-centred": "INLP, mean kept",
    "random": "Random directions",
    "leace": "LEACE",
    "random-matched": "Random, as far as INLP",
    "rlace": "R-LACE",
    "alterrep": "AlterRep (mirrors)",
}
DEFAULT_ERASERS = ("inlp", "inlp-centred", "random", "leace")


@dataclass(frozen=True)
class Eraser:
    """Reads how far an activation is from `centre` along some directions, and takes that much of others away."""

    centre: Floats
    read: Floats
    write: Floats
    """`[rank, width]`, as is `read`."""

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(x - (x @ self.read.T - self.centre @ self.read.T) @ self.write)

    def first(self, directions: int | None) -> "Eraser":
        return Eraser(self.centre, self.read[:directions], self.write[:directions])


@dataclass(frozen=True)
class Directions:
    """What was learnt at one layer."""

    mean: Floats
    probe: Floats
    """The first classifier's weights, then its bias."""
    classifiers: Floats
    random: Floats
    """`[rank, width]`, as is `classifiers`. Both are stored in fp16, and made orthonormal again for use."""
    difference: Floats
    """Between the classes' means."""
    leace: Floats
    """`[2, width]`: what LEACE reads and what it writes."""

    def arrays(self) -> dict[str, Floats]:
        return {each.name: np.ascontiguousarray(getattr(self, each.name)) for each in fields(self)}

    @cached_property
    def _basis(self) -> Floats:
        return orthonormal(self.classifiers)

    def eraser(self, name: str, strength: float = 1.0) -> Eraser:
        """`strength` is AlterRep's: 0 erases, 1 mirrors, and more overshoots."""
        basis, origin = self._basis, np.zeros_like(self.mean)
        match name:
            case "inlp":
                return Eraser(origin, basis, basis)
            case "inlp-centred":
                return Eraser(self.mean, basis, basis)
            case "random":
                return Eraser(origin, random := orthonormal(self.random), random)
            case "random-matched":
                # Each token moves exactly as far as under INLP, at right angles to INLP's directions.
                elsewhere = orthonormal(np.vstack([basis, self.random[: len(basis)]]))[len(basis) :]
                return Eraser(origin, basis, elsewhere)
            case "leace":
                return Eraser(self.mean, self.leace[:1], self.leace[1:])
            case "rlace":
                # R-LACE seeks the orthogonal projection under which the best logistic probe does worst. No probe beats
                # a constant just when the classes' means coincide, so at rank 1 this is its game's exact solution.
                return Eraser(origin, line := orthonormal(self.difference[None]), line)
            case "alterrep":
                return Eraser(self.mean, basis, basis * np.float32(1 + strength))
        raise unknown("eraser", name, ERASERS)


def usual(available: Sequence[str]) -> list[str]:
    """The paper's eraser and its main controls, or all that there are if none of those is."""
    return [name for name in available if name in DEFAULT_ERASERS] or list(available)


def check_strength(strength: float) -> None:
    if not 0 <= strength <= 100:
        raise HeadscopeError(f"AlterRep's strength must be from 0 (erase) to 100, not {strength}. At 1 it mirrors.")


def orthonormal(rows: Floats) -> Floats:
    """The first k rows of the result span what the first k given do. Rows of zeros are left out."""
    return np.linalg.qr(rows[rows.any(1)].astype(float).T)[0].T.astype(np.float32)
