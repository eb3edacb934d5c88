"""What a lesion's figures allow one to say about it."""

from dataclasses import dataclass
from enum import StrEnum

CHANCE = (0.40, 0.55)
"""Accuracies that count as chance. Below them the model has a reversed preference, which is not a lost one."""
MOST_LOSS_ELSEWHERE = 0.02
MOST_PERPLEXITY_RISE = 0.10
MOST_CONTRAST_LEFT = 0.20
LEAST_CONTRAST = 1.0
"""In nats. Where the whole model shows less on a probe, the probe cannot show a loss."""
_ROUNDING = 1e-9


class Verdict(StrEnum):
    REMOVED = "removed"
    BIASED = "biased"
    NOT_SELECTIVE = "not selective"
    NOT_FOUND = "not found"
    UNTESTED = "untested"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Verdict.REMOVED: f"The target is at chance, at least {1 - MOST_CONTRAST_LEFT:.0%} of the probe's contrast is gone, "
    "and the rest is spared.",
    Verdict.BIASED: "The model now fails the target, but it has not simply lost it: it still tells the probe's two "
    "contexts apart, or it prefers the ungrammatical sentences.",
    Verdict.NOT_SELECTIVE: f"The model now fails the target, but other phenomena lose more than "
    f"{100 * MOST_LOSS_ELSEWHERE:.0f} points, or perplexity rises by more than {MOST_PERPLEXITY_RISE:.0%}.",
    Verdict.NOT_FOUND: f"The search did not bring the target's accuracy down to {CHANCE[1]:.2f}.",
    Verdict.UNTESTED: "The target is at chance and the rest is spared. No probe can tell here whether the model lost "
    "the distinction or only favours one form.",
}


@dataclass(frozen=True)
class Change:
    """A figure in the whole model, and with the lesion's parts off."""

    before: float
    after: float

    @property
    def loss(self) -> float:
        return self.before - self.after

    @property
    def ratio(self) -> float:
        return self.after / self.before


def verdict(target: Change, others: Change | None, perplexity: Change | None, contrast: Change | None) -> Verdict:
    """The first rule that applies decides. What could not be measured is None."""
    if target.after > CHANCE[1] + _ROUNDING:
        return Verdict.NOT_FOUND
    if others and others.loss > MOST_LOSS_ELSEWHERE + _ROUNDING:
        return Verdict.NOT_SELECTIVE
    if perplexity and perplexity.ratio > 1 + MOST_PERPLEXITY_RISE + _ROUNDING:
        return Verdict.NOT_SELECTIVE
    if target.after < CHANCE[0] - _ROUNDING:
        return Verdict.BIASED
    if contrast is None or contrast.before < LEAST_CONTRAST:
        return Verdict.UNTESTED
    return Verdict.REMOVED if abs(contrast.ratio) <= MOST_CONTRAST_LEFT + _ROUNDING else Verdict.BIASED
