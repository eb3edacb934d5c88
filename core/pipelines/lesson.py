"""What the lesson and the demo use, beyond the studies' usual tables."""

import itertools

import numpy as np
import pandas as pd

from ..analysis.maps import TOP
from ..heads import NO_HEADS, as_mask
from ..shapley.game import margins_of_all
from ..store.study import Study, open_study
from . import masks, results
from .lab import Lab
from .questions import LATER, Score

STUDY = "bert"
PARADIGMS = ("anaphor_gender_agreement", "determiner_noun_agreement_1", "npi_present_1", "wh_island")
TEAM = 4


def record_coalitions(lab: Lab, study: Study) -> None:
    """For each of the lesson's paradigms, accuracy with its top ten off, but for each subset of the strongest few."""
    for name in sorted(set(PARADIGMS) - study.finished("coalitions")):
        team, rest = np.split(results.maps(study).mean([name]).ranking[:TOP], [TEAM])
        on = np.array(list(itertools.product([False, True], repeat=TEAM)))
        game = lab.game(study, results.suite_of(study).paradigm(name).items("development"), "zero")
        right = margins_of_all(game, study.grid.on([as_mask([*team[~row], *rest]) for row in on])) > 0
        members = [" ".join(study.grid.names(team[row])) for row in on]
        study.put("coalitions", pd.DataFrame({"paradigm": name, "on": members, "accuracy": right.mean(1)}))


def coalitions(paradigm: str) -> dict[frozenset[str], float]:
    rows = open_study(STUDY).table("coalitions")
    return {frozenset(on.split()): share for name, on, share in rows.to_numpy() if name == paradigm}


def scores() -> list[Score]:
    """The masks that the lesson's and the demo's links open, to be ready in advance."""
    study = open_study(STUDY)
    wanted = [(name, NO_HEADS) for name in PARADIGMS]
    wanted += [(name, masks.choose(study, name, "top", n)) for name in PARADIGMS for n in (TOP, 1)]
    wanted += [(name, masks.choose(study, name, "random", TOP)) for name in PARADIGMS]
    first = masks.choose(study, PARADIGMS[0], "top", TOP)
    wanted += [(name, first) for name in results.one_of_each(study, PARADIGMS[0])]
    return [Score(study, study.settings.suite, name, mask, "zero", LATER) for name, mask in wanted]
