"""Surprisal, with no study."""

from collections.abc import Sequence
from pathlib import Path

lazy import pandas as pd

from ..errors import HeadscopeError
from ..progress import Progress, following, note
lazy from ..data.suites import Suite, open_suite
lazy from ..live.lab import shared_lab
lazy from ..making.scoring import score_suite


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
