"""What pages ask the live worker. Each question is a value, so equal ones are answered once."""

from dataclasses import dataclass, field, replace

import pandas as pd

from ..ablation import Ablation
from ..analysis.maps import HeadMap
from ..analysis.specificity import Controls
from ..data.suites import Suite
from ..data.task import Item, Paradigm
from ..lesions.find import Wish
from ..lesions.lesion import Lesion
from ..live import controls, entail, generate, lesion, neurons, pair, place, prune, takeover
from ..live.lab import Lab
from ..live.prune import Pruned, Trial
from ..live.score import BeforeAndAfter, under
from ..live.transfer import transfer
from ..making.requests import ErasureRequest, HeadsRequest
from ..making.scoring import Scored, score_suite
from ..studies import masks
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.lesions import Shelf
from ..studies.library import Library
from ..studies.study import Study
from ..studies.tables import ADAPTER, MEANS, PAIRS
from .worker import Pausable, Resumable
lazy from ..making import forecast
lazy from ..making.first_map import FirstMap, first_map
lazy from ..making.forecast import Forecast
lazy from ..models.loading import import_modelling

NOW, SOON, LATER = range(3)
_READ_BY_LIVE_WORK = (*ADAPTER, MEANS, PAIRS, "values.parquet", "probes.parquet")


@dataclass(frozen=True)
class Libraries:
    """Import what models need, so that the first one waits only for its weights."""

    priority: int = LATER

    def answer(self, lab: Lab) -> bool:
        _ = lab.hardware
        import_modelling()
        return True


@dataclass(frozen=True)
class AboutStudy:
    study: Study
    stamp: object = field(init=False)
    """Changes when the study is made again under the same name, or gains a file that live work reads."""

    def __post_init__(self) -> None:
        files = self.study.manifest.files
        stamp = self.study.model, getattr(self.study.settings, "judge", None), *map(files.get, _READ_BY_LIVE_WORK)
        object.__setattr__(self, "stamp", stamp)


@dataclass(frozen=True)
class Model(AboutStudy):
    """Load the study's model ahead of the first click."""

    study: HeadStudy
    priority: int = field(default=SOON, compare=False)

    def answer(self, lab: Lab) -> bool:
        return bool(lab.judge(self.study))


@dataclass(frozen=True)
class Score(AboutStudy):
    """A paradigm's development items, with some parts off."""

    study: HeadStudy
    suite: str
    paradigm: str
    ablation: Ablation
    priority: int = field(default=NOW, compare=False)
    lesioned: bool = False
    """Whether the ablation holds a lesion. Items that its search may have seen are then left out."""

    @property
    def scored(self) -> Paradigm:
        return self.study.suite_named(self.suite).paradigm(self.paradigm)

    @property
    def preset(self) -> str | None:
        """The rule that would choose just these heads from this paradigm's map, if there is one."""
        heads, maps = self.ablation.heads, self.study.maps()
        rules = ("top", "bottom", "special") if len(maps.paradigms) > 1 else ("top", "bottom")
        if not heads or self.paradigm not in maps.phenomena:
            return None
        return next(
            (rule for rule in rules if masks.choose(self.study, self.paradigm, rule, len(heads)) == heads), None
        )

    @property
    def is_stored_top(self) -> bool:
        """Whether the study's curves are of such masks: a paradigm's top heads, off in the study's own way."""
        own = self.study.settings
        plain = self.ablation == Ablation(self.ablation.heads, off=own.off) and not self.lesioned
        return plain and self.preset == "top"

    def leading(self) -> Score | CrossFitted:
        """The question whose answer a page shows first."""
        return CrossFitted(self) if self.cross_fitted() else self

    def trial(self) -> Trial:
        return self._unseen(Trial(tuple(self.scored.items("development")), self.ablation))

    def _unseen(self, trial: Trial) -> Trial:
        return lesion.unseen(self.study, self.scored, trial) if self.lesioned else trial

    def cross_fitted(self) -> Trial | None:
        """Where these items chose the heads: the same rule, with each half's heads chosen by the other half."""
        if (rule := self.preset) is None:
            return None
        chosen = masks.for_items(self.study, self.scored, rule, len(self.ablation.heads))
        crossed = self._unseen(Trial.of(self.scored.items("development"), chosen, replace(self.ablation, heads=())))
        return None if crossed == self.trial() else crossed

    def answer(self, lab: Lab) -> Pruned:
        # Only the paradigm that is being clicked on is worth the memory of its hidden states.
        return prune.score(lab, self.study, self.trial(), keep_states=self.priority != LATER)


@dataclass(frozen=True)
class CrossFitted:
    """The figure to lead with, where `Score.cross_fitted` has a trial."""

    score: Score
    priority: int = field(default=NOW, compare=False)

    def answer(self, lab: Lab) -> Pruned:
        return prune.score(lab, self.score.study, self.score.cross_fitted() or self.score.trial())


@dataclass(frozen=True)
class ControlsOf(Resumable):
    score: Score
    priority: int = field(default=LATER, compare=False)

    def answer(self, lab: Lab) -> Controls:
        score = self.score
        suite, trial = score.study.suite_named(score.suite), score.cross_fitted() or score.trial()
        return controls.controls(lab, score.study, suite, score.scored, trial)


@dataclass(frozen=True)
class Regions:
    """The surprisal of each region of a paradigm's development items, before and after."""

    score: Score
    priority: int = field(default=SOON, compare=False)

    def answer(self, lab: Lab) -> BeforeAndAfter:
        score = self.score
        suite, trial = score.study.suite_named(score.suite), score.cross_fitted() or score.trial()
        return under(lab, score.study, suite, score.paradigm, trial)


@dataclass(frozen=True)
class QuickLook(Pausable):
    """A suite's surprisals, with no study. A suite is equal only to itself, so the page must keep the one it read."""

    suite: Suite
    paradigms: tuple[str, ...]
    model: str
    priority: int = NOW

    def answer(self, lab: Lab) -> Scored:
        return score_suite(lab, self.suite, self.paradigms, self.model, None, lab.tell)


@dataclass(frozen=True)
class Transfer(AboutStudy, Pausable):
    study: HeadStudy
    language: str
    target: str | None
    wish: Wish
    priority: int = NOW

    def answer(self, lab: Lab) -> pd.DataFrame:
        return transfer(lab, self.study, self.language, self.target, self.wish, lab.tell)


@dataclass(frozen=True)
class Contributions:
    """What each head contributes in the whole model, and while the score's parts are off."""

    score: Score
    priority: int = field(default=SOON, compare=False)

    def answer(self, lab: Lab) -> tuple[HeadMap, HeadMap]:
        study, trial = self.score.study, self.score.trial()
        return takeover.contributions(lab, study, trial.whole()), takeover.contributions(lab, study, trial)


@dataclass(frozen=True)
class IsMasked(AboutStudy):
    study: HeadStudy
    priority: int = NOW

    def answer(self, lab: Lab) -> bool:
        return not lab.checkpoint(self.study.model).causal


@dataclass(frozen=True)
class Speech(AboutStudy):
    study: HeadStudy
    prompt: str
    ablation: Ablation
    words: int
    priority: int = NOW

    def answer(self, lab: Lab) -> tuple[generate.Utterance, generate.Utterance]:
        return generate.speak(lab, self.study, self.prompt, self.ablation, self.words)


@dataclass(frozen=True)
class _AboutPair(AboutStudy):
    study: HeadStudy
    item: Item
    ablation: Ablation


@dataclass(frozen=True)
class PairScore(_AboutPair):
    priority: int = NOW

    def answer(self, lab: Lab) -> Pruned:
        return pair.judge_pair(lab, self.study, self.item, self.ablation)


@dataclass(frozen=True)
class DecidingHeads(_AboutPair):
    priority: int = SOON

    def answer(self, lab: Lab) -> pd.DataFrame:
        return pair.deciding_heads(lab, self.study, self.item, self.ablation)


@dataclass(frozen=True)
class Attention(_AboutPair):
    head: int
    priority: int = NOW

    def answer(self, lab: Lab) -> pd.DataFrame:
        return pair.attention(lab, self.study, self.item, self.ablation, self.head)


@dataclass(frozen=True)
class FindLesion(Pausable):
    """Search, and store the lesion. `Worker.step` says how far it is. To cancel it, stop wanting it."""

    shelf: Shelf
    target: str
    wish: Wish
    attempt: object
    """New for each press of the button, as the lesion that an earlier one gave may since have been deleted."""
    priority: int = NOW

    def answer(self, lab: Lab) -> Lesion:
        return lesion.lesion(lab, self.shelf, self.target, self.wish, lab.tell)


@dataclass(frozen=True)
class NeuronWords(AboutStudy):
    """Ask for all of a lesion's neurons at once: that costs little more than one."""

    study: HeadStudy
    neurons: tuple[str, ...]
    priority: int = SOON

    def answer(self, lab: Lab) -> pd.DataFrame:
        return neurons.driving_words(lab, self.study, self.neurons)


@dataclass(frozen=True)
class Entailment(AboutStudy):
    study: ErasureStudy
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
class WordScores(AboutStudy):
    study: ErasureStudy
    sentence: str
    priority: int = NOW

    def answer(self, lab: Lab) -> pd.DataFrame:
        return entail.word_scores(lab, self.study, self.sentence)


@dataclass(frozen=True)
class Placement(AboutStudy):
    study: HeadStudy
    paradigm: Paradigm
    scaling: str
    priority: int = LATER

    def answer(self, lab: Lab) -> place.Placed:
        return place.place(lab, self.study, self.paradigm, self.scaling)


@dataclass(frozen=True)
class ForecastOf:
    """The request's lists must be tuples. Its name does not matter."""

    request: HeadsRequest | ErasureRequest
    library: Library
    priority: int = NOW

    def answer(self, lab: Lab) -> Forecast:
        if isinstance(self.request, HeadsRequest):
            return forecast.heads(self.request, self.library, lab.hardware)
        return forecast.erasure(self.request, lab.hardware)


@dataclass(frozen=True)
class FirstMapOf:
    """As for `ForecastOf`. `Worker.step` has the map so far."""

    request: HeadsRequest
    library: Library
    priority: int = LATER

    def answer(self, lab: Lab) -> FirstMap | None:
        return first_map(lab, self.request, self.library)
