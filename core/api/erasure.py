"""Your own sentences under an erasure study's model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..studies.library import Library
from ..studies.study import Study

if TYPE_CHECKING:
    import pandas as pd


def entail(
    study: str | Study,
    premise: str,
    hypothesis: str,
    *,
    erasers: Sequence[str] = (),
    layers: Sequence[int] = (),
    directions: int | None = None,
    strength: float | None = None,
) -> pd.DataFrame:
    """The prediction with no edit, and under each eraser at each layer (default: all), with its first `directions`."""
    from ..erasure.erasers import ERASERS
    from ..live.entail import predictions
    from ..live.lab import shared_lab

    opened = Library.usual().erasure(study)
    chosen = erasers or list(ERASERS), layers or opened.fitted()
    return predictions(shared_lab(), opened, premise, hypothesis, *chosen, directions, strength)


def probe(study: str | Study, sentence: str) -> pd.DataFrame:
    """How subject-like each word is at each layer, or how like the first class of the study's concept."""
    from ..live.entail import word_scores
    from ..live.lab import shared_lab

    return word_scores(shared_lab(), Library.usual().erasure(study), sentence)
