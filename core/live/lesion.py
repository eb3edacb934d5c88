"""Search a study's model for a lesion, and keep it."""

from collections.abc import Callable, Hashable, MutableMapping
from dataclasses import replace

from ..data.task import Paradigm
from ..data.topics import find_topic
from ..lesions.find import Wish, find
from ..lesions.lesion import Lesion
from ..lesions.plan import held_out, plan
from ..lesions.subject import Subject
from ..progress import Step
from ..studies.heads import HeadStudy
from ..studies.lesions import Shelf
from .lab import Lab
from .prune import Trial
lazy from .lesion_model import JudgedModel


def found_before(shelf: Shelf, target: str, wish: Wish) -> Lesion | None:
    """The stored lesion that this very search gave, if there is one."""
    asked = find_topic(target, shelf.study.suite().phenomena), wish.kind, wish.most
    same = (each for each in shelf.readable() if (each.topic, each.kind, each.most) == asked)
    return next((each for each in same if wish.name in (None, each.name)), None)


def lesion(
    lab: Lab,
    shelf: Shelf,
    target: str,
    wish: Wish,
    report: Callable[[Step], None],
    remembered: MutableMapping[Hashable, object] | None = None,
) -> Lesion:
    """`target` is a paradigm or a phenomenon of the study's suite. A search that was made before is not repeated.

    Searches of one study may share a mapping as `remembered`, and then measure the whole model only once.
    """
    if stored := found_before(shelf, target, wish):
        return stored
    shelf.check_writable()
    if wish.name is not None:
        shelf.check_vacant(wish.name)
    study, suite = shelf.study, shelf.study.suite()
    planned = plan(suite, find_topic(target, suite.phenomena), lab.between)
    judge, means = lab.judge(study), lab.means(study, study.settings.off)
    model = JudgedModel(judge, means, lab.between)
    found = find(Subject(model, wish.kind, {} if remembered is None else remembered), planned, wish.most, report)
    shelf.add(named := replace(found, name=wish.name or shelf.suggest(planned.topic.name)))
    return named


def unseen(study: HeadStudy, paradigm: Paradigm, trial: Trial) -> Trial:
    """A trial of a paradigm's development items, less those that a search of this study may have seen.

    Only a small paradigm loses any: it has no items set aside, so a search takes half of them.
    """
    suite = study.suite()
    if paradigm.is_split or paradigm.name not in suite.phenomena or suite.size(paradigm.name) != paradigm.size:
        return trial
    if suite.paradigm(paradigm.name).listed != paradigm.listed or not (kept := set(held_out(paradigm))):
        return trial
    places = [place for place, item in enumerate(trial.items) if item in kept]
    return Trial.of([trial.items[at] for at in places], [trial.masks[at] for at in places], trial.ablation)
