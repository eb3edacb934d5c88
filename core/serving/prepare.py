"""Fetching ahead all that live work needs, so that a talk needs no network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ..data import nli
from ..errors import HeadscopeError
from ..live import prune
from ..live.lab import Lab
from ..models import checkpoints
from ..progress import note
from ..studies import bundled
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.library import Library
from . import lesson

MEGABYTES = {
    "google-bert/bert-base-cased": 436,
    "google-bert/bert-base-multilingual-cased": 714,
    "FacebookAI/roberta-base": 499,
    "openai-community/gpt2": 548,
    "FacebookAI/roberta-large-mnli": 1426,
    "blimp": 29,
    "multilingual": 31,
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


def needs(library: Library, lab: Lab, names: Sequence[str] = ()) -> list[Need]:
    shipped = [name for name, study in library.all().items() if study.bundled]
    found = [*_needs(library.open(name)) for name in names or shipped]
    if not names or bundled.LESSON in names:
        ready, score = partial(_is_warm, library, lab), partial(_warm, library, lab)
        found.append(Need("answers", "the lesson's and the demo's masks", ready, score))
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


def _needs(study: HeadStudy | ErasureStudy) -> list[Need]:
    model = study.model
    found = [
        Need("model", model.name, partial(checkpoints.is_here, model.name, model.commit, model.revision), model.find)
    ]
    if isinstance(study, ErasureStudy):
        tasks = list(study.settings.pairs)
        corpora = {nli.FILES[task].partition("/")[0]: task for task in tasks}
        return found + [Need("corpus", n, partial(nli.at_hand, t), partial(nli.pairs, t)) for n, t in corpora.items()]
    if not study.settings.own_suite and study.settings.suite != "starter":
        suite, names = study.suite(), list(study.settings.paradigms)
        found.append(
            Need("corpus", suite.name, lambda: all(map(suite.at_hand, names)), lambda: [*map(suite.paradigm, names)])
        )
    return found


def _is_warm(library: Library, lab: Lab) -> bool:
    return all(
        score.study.suite().at_hand(score.paradigm) and prune.is_remembered(lab, score.study, score.trial())
        for score in lesson.scores(library)
    )


def _warm(library: Library, lab: Lab) -> None:
    for score in lesson.scores(library):
        score.answer(lab)
