"""Erasers. Each is the same kind of value, a low-rank edit, and all of a layer's are made from a few stored arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from ..arrays import Floats
from ..errors import HeadscopeError, unknown


@dataclass(frozen=True)
class EraserKind:
    title: str
    maker: str
    """As `module:function`. From a layer's `Directions` and AlterRep's strength, it makes the `Eraser`."""


_EDITS = "headscope.core.erasure.edits"
ERASERS = {
    "inlp": EraserKind("INLP (the paper's)", f"{_EDITS}:inlp"),
    "inlp-centred": EraserKind("INLP, mean kept", f"{_EDITS}:inlp_centred"),
    "random": EraserKind("Random directions", f"{_EDITS}:random"),
    "leace": EraserKind("LEACE", f"{_EDITS}:leace"),
    "random-matched": EraserKind("Random, as far as INLP", f"{_EDITS}:random_matched"),
    "rlace": EraserKind("R-LACE", f"{_EDITS}:rlace"),
    "alterrep": EraserKind("AlterRep (mirrors)", f"{_EDITS}:alterrep"),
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

    def first(self, directions: int | None) -> Eraser:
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
    def basis(self) -> Floats:
        """Of the space that the classifiers span."""
        return orthonormal(self.classifiers)

    def eraser(self, name: str, strength: float = 1.0) -> Eraser:
        """`strength` is AlterRep's: 0 erases, 1 mirrors, and more overshoots."""
        if name not in ERASERS:
            raise unknown("eraser", name, ERASERS)
        eraser: Eraser = resolve_name(ERASERS[name].maker)(self, strength)
        return eraser


def title(name: str) -> str:
    return "No eraser" if name == "none" else ERASERS[name].title


def usual(available: Sequence[str]) -> list[str]:
    """The paper's eraser and its main controls, or all that there are if none of those is."""
    return [name for name in available if name in DEFAULT_ERASERS] or list(available)


def check_strength(strength: float) -> None:
    if not 0 <= strength <= 100:
        raise HeadscopeError(f"AlterRep's strength must be from 0 (erase) to 100, not {strength}. At 1 it mirrors.")


def orthonormal(rows: Floats) -> Floats:
    """The first k rows of the result span what the first k given do. Rows of zeros are left out."""
    return np.linalg.qr(rows[rows.any(1)].astype(float).T)[0].T.astype(np.float32)
