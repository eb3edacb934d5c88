"""What should keep a reader from trusting a paradigm's results."""

from collections.abc import Iterable
from contextlib import suppress

from ..data.catalogue import title
from ..data.task import FEWEST_PAIRS
from ..errors import HeadscopeError
from .heads import HeadStudy
from .study import derived
from .tables import PAIRS

_NAMED = 3


@derived(PAIRS)
def _summed(study: HeadStudy) -> list[str]:
    """The designs with several comparisons. Chance is a half for a margin, but less for all of them to hold."""
    if not study.settings.own_suite:
        return []
    suite = study.suite()
    designs = filter(suite.is_design, study.settings.paradigms)
    return [name for name in designs if any(len(item.comparisons) > 1 for item in suite.design(name))]


def warnings(study: HeadStudy, paradigms: Iterable[str]) -> list[str]:
    found, wanted, scores = [], set(paradigms), study.accuracy()
    scores = scores.assign(summed=False)
    with suppress(HeadscopeError):  # The maps can still be browsed if the file of sentences is damaged.
        scores["summed"] = scores["paradigm"].isin(_summed(study))
    large = scores[~scores["too_small"]]
    for table, column, warning in (
        (scores, "too_small", f"Fewer than {FEWEST_PAIRS} pairs are too few to say anything about"),
        (large, "at_chance", "The model is not clearly better than guessing on"),
        (large, "prefers_starred", "The model prefers the starred sentence on"),
        (scores, "summed", "Accuracy counts positive sums of effects, which is easier than the whole formula, for"),
        (study.table("diagnostics"), "noisy", "Sampling stopped at its cap, so small values are noisy, for"),
    ):
        if flagged := [name for name in table["paradigm"][table[column]] if name in wanted]:
            more = f" and {len(flagged) - _NAMED} more" if len(flagged) > _NAMED else ""
            found.append(f"{warning}: {'; '.join(map(title, flagged[:_NAMED]))}{more}.")
    return found
