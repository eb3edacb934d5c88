"""A paradigm's map, and the check on its sum."""

import numpy as np
import pandas as pd

from ...analysis.maps import HeadMap
from ...data.task import Paradigm
from ...live.lab import Lab
from ...live.values import attribution_scorer, estimate
from ...shapley.game import Estimate, sum_check
from ...studies.heads import HeadStudy


def values(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    scorer = attribution_scorer(lab, study, paradigm)
    found, rng = estimate(study, paradigm, scorer)
    return as_rows(study, paradigm, found, *sum_check(scorer, found, study.settings.width, rng))


def as_rows(
    study: HeadStudy, paradigm: Paradigm, found: Estimate, expected_sum: float, sum_se: float
) -> dict[str, pd.DataFrame]:
    rows = HeadMap(study.grid, found.values, found.se).frame().assign(sampling_se=found.sampling_se)
    for half in (0, 1):
        own = found.by_item[study.halves(paradigm) == half]
        rows[f"half_{half}"] = own.mean(0) if len(own) else 0.0
    diagnostics = {
        "split": paradigm.is_split,
        "samples": found.samples,
        "noisy": found.noisy,
        "sum": found.values.sum(),
        "expected_sum": expected_sum,
        "sum_se": sum_se,
    }
    return {
        "diagnostics": pd.DataFrame([diagnostics]),
        "values": rows.astype(dict.fromkeys(rows.columns[2:], np.float32)),
    }
