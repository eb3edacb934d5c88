"""Is a loss specific to one piece of grammar, or is the model merely damaged?"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from .maps import Z

SMALLEST_LOSS = 0.1
"""A loss counts if it is at least this share of the margin, and its 95% interval leaves out zero."""
RIVAL_SHARE = 0.5
"""A control explains a loss if it loses at least this much of what the target does."""
PERPLEXITY_RISE = 0.5
"""So does a rise in perplexity by this share."""
REVERSED = 1 + SMALLEST_LOSS
"""Up to this share lost, a margin that has crossed zero is merely gone."""
MARGIN = (
    "The margin is how strongly the model prefers the grammatical sentence: at 0 it cannot tell, and at 2.3 it finds "
    "that sentence ten times as likely. A model often loses most of its margin and few of its answers."
)


class Loss(StrEnum):
    SPECIFIC = "specific"
    GENERAL = "general damage"
    TOO_SMALL = "too small to tell"


@dataclass(frozen=True)
class Effect:
    """Accuracy and the mean margin, before and after."""

    baseline: float
    pruned: float
    margin_before: float
    margin_after: float
    margin_se: float
    """Of the change."""

    @classmethod
    def of(cls, row: Mapping[Any, Any], prefix: str = "") -> Effect:
        return cls(*(float(row[prefix + name]) for name in cls.__dataclass_fields__))

    @property
    def delta(self) -> float:
        return self.pruned - self.baseline

    @property
    def share_lost(self) -> float:
        """Of the margin. Where the model had no preference for the grammatical sentence, it has none to lose."""
        return 1 - self.margin_after / self.margin_before if self.margin_before > 0 else 0.0


@dataclass(frozen=True)
class Controls:
    """Those that do not apply are None."""

    random: Effect
    """As many random parts from the same layers, on the target's items."""
    unrelated: Effect | None = None
    """As many top heads of other phenomena, on the target's items."""
    others: Effect | None = None
    """The same mask, on the items of other phenomena."""
    perplexity: tuple[float, float] | None = None
    """Of ordinary text, before and after."""

    @property
    def perplexity_rise(self) -> float | None:
        return None if self.perplexity is None else self.perplexity[1] / self.perplexity[0] - 1


@dataclass(frozen=True)
class Assessment:
    loss: Loss
    sentence: str


def assess(own: Effect, controls: Controls) -> Assessment:
    if own.margin_before <= 0:
        return _assessment(Loss.TOO_SMALL, "even the whole model does not prefer the grammatical sentences here")
    lost = own.share_lost
    if lost < SMALLEST_LOSS or own.margin_before - own.margin_after <= Z * own.margin_se:
        moved = f"the margin {'falls' if lost >= 0 else 'rises'} by {abs(lost):.0%}"
        return _assessment(Loss.TOO_SMALL, f"{moved}, which is no clear loss")
    rivals = {
        "random parts of the same layers take {}": controls.random,
        "the top heads of unrelated phenomena take {}": controls.unrelated,
        "other phenomena lose {}": controls.others,
    }
    figures = {
        words.format(f"{effect.share_lost:.0%}" if effect.share_lost >= 0.005 else "nothing"): (
            effect.share_lost >= RIVAL_SHARE * lost
        )
        for words, effect in rivals.items()
        if effect
    }
    if (rise := controls.perplexity_rise) is not None:
        figures[f"perplexity {'rises' if rise >= 0 else 'falls'} by {abs(rise):.0%}"] = rise >= PERPLEXITY_RISE
    start = f"the target loses {min(lost, 1):.0%} of its margin"
    if lost > REVERSED:
        start = "the target's preference is reversed"
    if explaining := [words for words, explains in figures.items() if explains]:
        return _assessment(Loss.GENERAL, f"{start}, but {_listed(explaining)}")
    untested = "" if controls.others else "; there are no other phenomena to test"
    return _assessment(Loss.SPECIFIC, f"{start}, while {_listed(list(figures))}{untested}")


def _assessment(loss: Loss, reason: str) -> Assessment:
    return Assessment(loss, f"{loss.capitalize()}: {reason}.")


def _listed(clauses: list[str]) -> str:
    return clauses[0] if len(clauses) == 1 else f"{', '.join(clauses[:-1])} and {clauses[-1]}"
