"""The masks that the lesson's and the demo's links open, to be scored in advance."""

from ..ablation import Ablation
from ..analysis.maps import TOP
from ..heads import NO_HEADS
from ..studies import masks
from ..studies.bundled import LESSON, LESSON_PARADIGMS
from ..studies.library import Library
from .questions import LATER, Score


def scores(library: Library) -> list[Score]:
    study = library.heads(LESSON)
    wanted = [(name, NO_HEADS) for name in LESSON_PARADIGMS]
    wanted += [(name, masks.choose(study, name, "top", n)) for name in LESSON_PARADIGMS for n in (TOP, 1)]
    wanted += [(name, masks.choose(study, name, "random", TOP)) for name in LESSON_PARADIGMS]
    first = masks.choose(study, LESSON_PARADIGMS[0], "top", TOP)
    wanted += [(name, first) for name in study.one_of_each(LESSON_PARADIGMS[0])]
    settings = study.settings
    return [Score(study, settings.suite, name, Ablation(mask, off=settings.off), LATER) for name, mask in wanted]
