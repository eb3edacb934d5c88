"""The masks that the lesson's and the demo's links open, to be scored in advance."""

from dataclasses import replace

from ..ablation import Ablation
from ..analysis.maps import TOP, Maps
from ..heads import NO_HEADS
from ..lesions.lesion import Lesion
from ..studies import masks
from ..studies.bundled import LESSON, LESSON_PARADIGMS
from ..studies.lesions import Shelf
from ..studies.library import Library
from .questions import LATER, Score

LESION = "subject_verb_agreement"
"""The one that Home, Learn and the demo begin with."""
DEMO_PARADIGM = "regular_plural_subject_verb_agreement_1"


def showcase(lesion: Lesion, maps: Maps) -> str | None:
    """The paradigm to open with a lesion: of its target's that have a map, the one that the whole model knows best."""
    mapped = [each for each in lesion.paradigms if each.name in maps.phenomena]
    return max(mapped, key=lambda each: each.baseline).name if mapped else None


def scores(library: Library) -> list[Score]:
    study = library.heads(LESSON)
    maps, suite = study.maps(), study.settings.suite
    names = [name for name in (*LESSON_PARADIGMS, DEMO_PARADIGM) if name in maps.phenomena]
    wanted = [(name, NO_HEADS) for name in names] + [(name, masks.choose(study, name, "top", TOP)) for name in names]
    found = [Score(study, suite, name, Ablation(mask, off=study.settings.off), LATER) for name, mask in wanted]
    for lesion in Shelf.of(library, study).readable():
        if lesion.name == LESION and (first := showcase(lesion, maps)):
            score = Score(study, suite, first, lesion.ablation(), LATER, lesioned=True)
            found += [
                replace(score, paradigm=name) for name in (first, DEMO_PARADIGM, *study.one_of_each(DEMO_PARADIGM))
            ]
    return list(dict.fromkeys(found))
