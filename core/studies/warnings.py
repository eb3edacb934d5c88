"""What should keep a reader from trusting a paradigm's results."""

from collections.abc import Iterable

from ..data.catalogue import title
from ..data.task import FEWEST_PAIRS
from .heads import HeadStudy

_NAMED = 3


def warnings(study: HeadStudy, paradigms: Iterable[str]) -> list[str]:
    found, wanted, scores = [], set(paradigms), study.accuracy()
    large = scores[~scores["too_small"]]
    for table, column, warning in (
        (scores, "too_small", f"Fewer than {FEWEST_PAIRS} pairs are too few to say anything about"),
        (large, "at_chance", "The model is not clearly better than guessing on"),
        (large, "prefers_starred", "The model prefers the starred sentence on"),
        (study.table("diagnostics"), "noisy", "Sampling stopped at its cap, so small values are noisy, for"),
    ):
        if flagged := [name for name in table["paradigm"][table[column]] if name in wanted]:
            more = f" and {len(flagged) - _NAMED} more" if len(flagged) > _NAMED else ""
            found.append(f"{warning}: {'; '.join(map(title, flagged[:_NAMED]))}{more}.")
    return found
