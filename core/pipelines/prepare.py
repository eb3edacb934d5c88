"""Fetching ahead all that live work needs, so that a talk needs no network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ..data import nli
from ..data.suites import open_suite
from ..errors import HeadscopeError
from ..models import checkpoints
from ..progress import note
from ..store.study import Study, open_study
from . import bundled, lesson, masks, results
from .lab import checkpoint_of, shared_lab
from .questions import Score

MEGABYTES = {
    "google-bert/bert-base-cased": 436,
    "FacebookAI/roberta-base": 499,
    "openai-community/gpt2": 548,
    "FacebookAI/roberta-large-mnli": 1426,
    "blimp": 29,
    "hans": 15,
    "mnli": 1,
}
"""The sizes of the downloads, to say before they start."""


@dataclass(frozen=True)
class Need:
    kind: str
    name: str
    ready: Callable[[], bool]
    fetch: Callable[[], object]

    @property
    def megabytes(self) -> int | None:
        return MEGABYTES.get(self.name)


def needs(names: Sequence[str] = ()) -> list[Need]:
    studies = [open_study(name) for name in names or bundled.NAMES]
    found = [need for study in studies for need in _needs(study)]
    if lesson.STUDY in [study.name for study in studies]:
        found.append(Need("answers", "the lesson's and the demo's masks", _is_warm, _warm))
    return list({(need.kind, need.name): need for need in found}.values())


def fetch(wanted: Sequence[Need]) -> list[str]:
    """One failure does not stop the rest. Returns why each failed."""
    failures = []
    for need in wanted:
        note(f"Preparing {need.name}")
        try:
            need.fetch()
        except HeadscopeError as error:
            failures.append(str(error.__cause__ if isinstance(error.__cause__, HeadscopeError) else error))
    return list(dict.fromkeys(failures))


def _needs(study: Study) -> list[Need]:
    model, revision = study.manifest.settings.model, study.manifest.revision
    found = [Need("model", model, partial(checkpoints.is_here, model, revision), partial(checkpoint_of, study))]
    if study.manifest.kind == "erasure":
        tasks = [sweep["task"] for sweep in study.erasure.sweeps]
        corpora = {nli.FILES[task].partition("/")[0]: task for task in tasks}
        return found + [Need("corpus", n, partial(nli.at_hand, t), partial(nli.pairs, t)) for n, t in corpora.items()]
    if study.settings.suite == "blimp":
        suite = open_suite("blimp")
        names = suite.select()
        found.append(
            Need("corpus", "blimp", lambda: all(map(suite.at_hand, names)), lambda: [*map(suite.paradigm, names)])
        )
    return found


def _is_warm() -> bool:
    def known(score: Score) -> bool:
        suite = results.suite_of(score.study)
        if not suite.at_hand(score.paradigm):
            return False
        items = suite.paradigm(score.paradigm).items("development")
        on = masks.by_item(score.study.grid, [score.mask], len(items))
        return shared_lab().recall(score.study, items, on, score.off) is not None

    return all(map(known, lesson.scores()))


def _warm() -> None:
    for score in lesson.scores():
        score.answer(shared_lab())
