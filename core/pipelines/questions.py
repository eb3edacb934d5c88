"""What pages ask the live worker."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from ..data.suites import Suite
from ..data.task import Paradigm
from ..heads import Mask
from ..store.study import Study
from . import entail, place, prune, results
from .lab import Lab, stamp

if TYPE_CHECKING:
    from .forecast import Forecast

NOW, SOON, LATER = range(3)


@dataclass(frozen=True)
class Libraries:
    """Import what models need, so that the first one waits only for its weights."""

    priority: int = LATER

    def answer(self, lab: Lab) -> bool:
        _ = lab.hardware
        from ..models.loading import import_modelling

        import_modelling()
        return True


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
        return bool(lab.judge(self.study) if self.study.manifest.kind == "heads" else lab.nli(self.study))


@dataclass(frozen=True)
class Score(_AboutStudy):
    suite: str
    paradigm: str
    mask: Mask
    off: str
    priority: int = field(default=NOW, compare=False)

    def answer(self, lab: Lab) -> prune.Pruned:
        suite = results.stored_suite(self.study, self.suite)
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


@dataclass(frozen=True)
class Entailment(_AboutStudy):
    premise: str
    hypothesis: str
    erasers: tuple[str, ...]
    layers: tuple[int, ...]
    directions: int
    strength: float
    priority: int = field(default=NOW, compare=False)

    def answer(self, lab: Lab) -> pd.DataFrame:
        edits = self.erasers, self.layers, self.directions, self.strength
        return entail.predictions(lab, self.study, self.premise, self.hypothesis, *edits)


@dataclass(frozen=True)
class WordScores(_AboutStudy):
    sentence: str
    priority: int = NOW

    def answer(self, lab: Lab) -> pd.DataFrame:
        return entail.word_scores(lab, self.study, self.sentence)


@dataclass(frozen=True)
class Placement(_AboutStudy):
    paradigm: Paradigm
    scaling: str
    priority: int = LATER

    def answer(self, lab: Lab) -> pd.DataFrame:
        return place.neighbours(lab, self.study, place.measure(lab, self.study, self.paradigm), self.scaling)


@dataclass(frozen=True)
class HeadsForecast:
    model: str
    suite: Suite
    paradigms: tuple[str, ...]
    judge: str | None
    priority: int = NOW

    def answer(self, lab: Lab) -> "Forecast":
        from . import forecast

        return forecast.heads(lab.hardware, self.model, self.suite, self.paradigms, self.judge)


@dataclass(frozen=True)
class ErasureForecast:
    model: str
    layers: tuple[int, ...]
    erasers: int
    tasks: tuple[str, ...]
    limit: int
    priority: int = NOW

    def answer(self, lab: Lab) -> "Forecast":
        from . import forecast

        return forecast.erasure(lab.hardware, self.model, self.layers, self.erasers, self.tasks, self.limit)
