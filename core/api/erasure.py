"""Your own sentences under an erasure study's model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..store.study import Study, open_study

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
    from ..pipelines import entail, erasure_results
    from ..pipelines.lab import shared_lab

    opened = open_study(study)
    chosen = erasers or list(ERASERS), layers or erasure_results.fitted(opened)
    return entail.predictions(shared_lab(), opened, premise, hypothesis, *chosen, directions, strength)


def probe(study: str | Study, sentence: str) -> pd.DataFrame:
    """How subject-like each word is at each layer, or how like the first class of the study's concept."""
    from ..pipelines import entail
    from ..pipelines.lab import shared_lab

    return entail.word_scores(shared_lab(), open_study(study), sentence)
