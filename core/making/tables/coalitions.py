"""The coalitions that the lesson works through by hand."""

import itertools

import numpy as np
import pandas as pd

from ...ablation import Ablation
from ...analysis.maps import TOP
from ...heads import as_mask
from ...live.lab import Lab
from ...live.prune import Trial, score_together
from ...studies.bundled import LESSON_PARADIGMS
from ...studies.heads import HeadStudy

TEAM = 4


def coalitions(lab: Lab, study: HeadStudy) -> pd.DataFrame:
    """For each of the lesson's paradigms: its top ten heads off, but for each subset of the strongest few."""
    rows, subsets = [], np.array(list(itertools.product([False, True], repeat=TEAM)))
    for name in LESSON_PARADIGMS:
        team, rest = np.split(study.maps().mean([name]).ranking[:TOP], [TEAM])
        items = tuple(study.suite().paradigm(name).items("development"))
        trials = [Trial(items, Ablation(as_mask([*team[~on], *rest]), off=study.settings.off)) for on in subsets]
        for on, pruned in zip(subsets, score_together(lab, study, trials), strict=True):
            rows.append((name, " ".join(study.grid.names(team[on])), pruned.effect.pruned, pruned.effect.margin_after))
    return pd.DataFrame(rows, columns=["paradigm", "on", "accuracy", "margin"])
