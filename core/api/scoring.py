"""Surprisal, with no study."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HeadscopeError
from ..progress import Progress, following, note

if TYPE_CHECKING:
    import pandas as pd

    from ..data.suites import Suite


def score(
    suite: str | Path | Suite,
    model: str | Path,
    *,
    revision: str | None = None,
    paradigms: Sequence[str] = (),
    words: bool = False,
    regions: bool = False,
    summary: bool = False,
    progress: Progress = False,
) -> pd.DataFrame:
    """Each item's effect in bits, and whether it is as predicted: a row for each item and comparison.

    Or ask for the surprisal of all `words` or all `regions`, or for a `summary` of how often each formula holds.
    """
    from ..data.suites import open_suite
    from ..live.lab import shared_lab
    from ..making.scoring import score_suite

    if words + regions + summary > 1:
        raise HeadscopeError("The words, the regions and the summary are three tables.", "Ask for one at a time.")
    with following(progress) as report:
        scored = score_suite(shared_lab(), open_suite(suite), paradigms, str(model), revision, report)
    for each in scored.notes:
        note(each)
    if words:
        return scored.surprisals.words()
    if regions:
        return scored.surprisals.regions()
    return scored.surprisals.summary() if summary else scored.surprisals.effects()
