"""From a target to a measured lesion."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from ..ablation import HEADS, NEURONS
from ..arrays import Floats
from ..errors import Cure, HeadscopeError, unknown
from ..progress import Step
from ..seeds import generator
from .harm import Spared
from .lesion import Lesion
from .measure import OTHER_ITEMS, Examination, dose_sizes, each_of
from .plan import STARTER, Plan, Sample
from .search import Target, search
from .slopes import accuracy
from .subject import Subject
from .verdict import CHANCE

USUAL_SIZES = {NEURONS: 200, HEADS: 20}
LARGEST_SIZE = 2000
SPARED_ITEMS = 480
"""Shared among the spared phenomena."""
MOST_LIKENESS = 0.1
"""The cosine of two sets of items' mean slopes in the neurons. Unrelated phenomena are near 0."""


@dataclass(frozen=True)
class Wish:
    """What the user chooses about a search."""

    kind: str = NEURONS
    size: int | None = None
    """None is the usual size for that kind of part."""
    name: str | None = None
    """None is the target's name, or one like it if that is taken."""

    def __post_init__(self) -> None:
        if self.kind not in USUAL_SIZES:
            raise unknown("kind of part", self.kind, USUAL_SIZES)
        if self.size is not None and not 1 <= self.size <= LARGEST_SIZE:
            raise HeadscopeError(
                f"A lesion has from 1 to {LARGEST_SIZE:,} parts, not {self.size}.",
                Cure("Give such a --size, or leave it out.", "Choose a size in that range."),
            )

    @property
    def most(self) -> int:
        return self.size or USUAL_SIZES[self.kind]


def find(
    subject: Subject,
    plan: Plan,
    most: int,
    report: Callable[[Step], None] = lambda step: None,
    unspared: Collection[str] = (),
) -> Lesion:
    """Search for at `most` so many parts, then measure them. `report` is told of each step, and may raise to cancel.

    The phenomena in `unspared` are scored like the rest, but the search is not told to spare them.
    """
    if plan.others_are_borrowed:
        report(Step("Comparing the target with other phenomena", "phenomena", 0, len(plan.others), None))
        plan = _without_alike(subject, plan)
    examination = Examination.of(subject, plan)
    _check_beats_chance(examination)
    names = [name for name in plan.others if name not in unspared]
    spared, limit = _spared(subject, plan, names, report), min(most, subject.parts)
    searched = plan.target.searched
    numbers = np.unique(searched.paradigms, return_inverse=True)[1]
    target = Target(
        subject.model.scorer(searched.items, subject.kind), numbers, subject.parts, subject.thrift(searched)
    )
    parts = search(target, spared, limit, lambda done: report(Step("Searching", subject.kind, done, limit, None)))

    sizes, doses = dose_sizes(len(parts)), []
    for done, size in enumerate(sizes):
        report(Step("Scoring the lesion", "doses", done, len(sizes) + 1, None))
        if size in (0, len(parts)):
            dose, paradigms, phenomena = examination.full(parts[:size])
        else:
            dose = examination.partial(parts[:size])
        doses.append(dose)
    report(Step("Scoring the lesion", "doses", len(sizes), len(sizes) + 1, None))
    relatives = subject.affordable(plan.relatives, each_of(OTHER_ITEMS, len(plan.others)))
    return Lesion(
        name=plan.topic.name,
        topic=plan.topic,
        kind=subject.kind,
        shape=subject.shape,
        off=subject.model.off,
        parts=tuple(parts),
        most=most,
        spared=tuple(names),
        spared_are_borrowed=plan.others_are_borrowed,
        text=("own" if plan.text_is_own else "ordinary") if subject.model.is_language_model else None,
        doses=tuple(doses),
        paradigms=tuple(paradigms),
        phenomena=tuple(phenomena),
        relatives=examination.score(plan.phenomenon, relatives, parts) if relatives.items else None,
        random=examination.random(parts, generator("random parts", plan.topic.key)),
        starter=examination.score(STARTER, plan.starter, parts) if plan.starter.items else None,
    )


def _check_beats_chance(examination: Examination) -> None:
    subject = examination.subject
    if (baseline := accuracy(subject.margins(examination.target.items, subject.on()))) <= CHANCE[1]:
        raise HeadscopeError(
            f"The whole model gets only {baseline:.0%} of {examination.plan.topic.name} right. That is no better than "
            "chance, so there is nothing to remove.",
            f"Choose a target on which it scores above {CHANCE[1]:.0%}.",
        )


def _spared(subject: Subject, plan: Plan, names: list[str], report: Callable[[Step], None]) -> list[Spared]:
    found = []
    for done, name in enumerate(names):
        report(Step("Finding what to spare", "phenomena", done, len(names), None))
        sample = subject.affordable(plan.others[name].searched, each_of(SPARED_ITEMS, len(names)))
        found.append(Spared.phenomenon(subject.slopes(sample.items), len(names)))
    if subject.model.is_language_model and plan.searched_text:
        found.append(Spared.fluency(*subject.text_slopes(plan.searched_text)))
    return found


def _without_alike(subject: Subject, plan: Plan) -> Plan:
    """A user's name for a phenomenon says nothing, so likeness is that of the neurons which the margins rest on."""
    neurons, each = replace(subject, kind=NEURONS), each_of(SPARED_ITEMS, len(plan.others))

    def direction(sample: Sample) -> Floats:
        mean = neurons.slopes(neurons.affordable(sample, each).items).drops.mean(0)
        return np.asarray(mean / max(float(np.linalg.norm(mean)), 1e-12))

    own = direction(plan.target.searched)
    unlike = {name: items for name, items in plan.others.items() if own @ direction(items.searched) <= MOST_LIKENESS}
    return replace(plan, others=unlike)
