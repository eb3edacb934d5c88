"""What pages ask the live worker."""

from dataclasses import dataclass, field

import pandas as pd

from ..heads import Mask
from ..store.study import Study
from . import prune, results
from .lab import Lab, stamp

NOW, SOON, LATER = range(3)


@dataclass(frozen=True)
class _AboutStudy:
    study: Study
    stamp: object = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "stamp", stamp(self.study))


@dataclass(frozen=True)
class Model(_AboutStudy):
    """Load the study's model ahead of the first click."""

    priority: int = SOON

    def answer(self, lab: Lab) -> bool:
        return bool(lab.judge(self.study))


@dataclass(frozen=True)
class Score(_AboutStudy):
    suite: str
    paradigm: str
    mask: Mask
    off: str
    priority: int = field(default=NOW, compare=False)

    def answer(self, lab: Lab) -> prune.Pruned:
        suite = results.suite_of(self.study, self.suite)
        # Only the paradigm that is being clicked on is worth the memory of its hidden states.
        keep = self.priority == NOW
        return prune.score_paradigm(lab, self.study, suite, self.paradigm, [self.mask], self.off, keep_states=keep)


@dataclass(frozen=True)
class _AboutPair(_AboutStudy):
    good: str
    bad: str
    mask: Mask
    off: str


@dataclass(frozen=True)
class PairScore(_AboutPair):
    priority: int = NOW

    def answer(self, lab: Lab) -> prune.Pruned:
        return prune.score_pair(lab, self.study, self.good, self.bad, self.mask, self.off)


@dataclass(frozen=True)
class DecidingHeads(_AboutPair):
    priority: int = SOON

    def answer(self, lab: Lab) -> pd.DataFrame:
        return prune.deciding_heads(lab, self.study, self.good, self.bad, self.mask, self.off)


@dataclass(frozen=True)
class Attention(_AboutPair):
    head: int
    priority: int = NOW

    def answer(self, lab: Lab) -> pd.DataFrame:
        return prune.attention(lab, self.study, self.good, self.bad, self.mask, self.off, self.head)
