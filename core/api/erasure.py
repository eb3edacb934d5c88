"""Your own sentences under an erasure study's model."""

from collections.abc import Sequence

lazy import pandas as pd

from ..studies.library import Library
from ..studies.study import Study
lazy from ..erasure.erasers import ERASERS
lazy from ..live.entail import predictions, word_scores
lazy from ..live.lab import shared_lab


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
    opened = Library.usual().erasure(study)
    chosen = erasers or list(ERASERS), layers or opened.fitted()
    return predictions(shared_lab(), opened, premise, hypothesis, *chosen, directions, strength)


def probe(study: str | Study, sentence: str) -> pd.DataFrame:
    """How subject-like each word is at each layer, or how like the first class of the study's concept."""
    return word_scores(shared_lab(), Library.usual().erasure(study), sentence)
