"""Margins with every head on."""

import pandas as pd

from ...ablation import Ablation
from ...analysis.pruning import ONE_ORDER
from ...data.task import Paradigm, Split
from ...live import prune
from ...live.lab import Lab
from ...shapley.game import margins_of_all
from ...studies.heads import HeadStudy


def _scored(lab: Lab, study: HeadStudy, paradigm: Paradigm, split: Split) -> pd.DataFrame:
    margins = prune.whole_margins(lab, study, paradigm.items(split))
    rows = pd.DataFrame({"row": paradigm.rows(split), "margin": margins.fair, "tie": margins.ties})
    return rows if margins.one_order is None else rows.assign(**{f"{ONE_ORDER}margin": margins.one_order})


def items(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    """Of the development items; for a classifier, in the paper's pairing too."""
    rows = _scored(lab, study, paradigm, "development")
    if study.settings.training:
        permuted = map(lab.judge(study).encode_one_order, paradigm.items("development", permuted=True))
        scorer = lab.scorer(study, list(permuted), Ablation(off="zero"))
        rows["permuted_margin"] = margins_of_all(scorer, study.grid.on([()]))[0]
    return {"items": rows}


def margins(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    """The user gets a margin for each of their own items, also where only some are kept for development."""
    return {"margins": _scored(lab, study, paradigm, "all")}
