"""Each paradigm's top heads switched off: on itself, against controls, and on every other paradigm."""

from collections.abc import Sequence

import pandas as pd

from ...ablation import Ablation
from ...analysis.maps import TOP
from ...data.task import Paradigm
from ...heads import Mask
from ...live import controls as control
from ...live.lab import Lab
from ...live.prune import Trial, score_together
from ...studies import masks
from ...studies.heads import HeadStudy

CROSS_PRUNED_ITEMS = 50


def _counts(study: HeadStudy) -> list[int]:
    return [n for n in masks.CURVE_HEADS if n <= study.grid.size]


def _tops(study: HeadStudy, paradigm: Paradigm) -> list[Trial]:
    items, off = paradigm.items("development"), Ablation(off=study.settings.off)
    return [Trial.of(items, masks.for_items(study, paradigm, "top", n), off) for n in _counts(study)]


def _outcomes(lab: Lab, study: HeadStudy, trials: Sequence[Trial]) -> pd.DataFrame:
    return pd.DataFrame([pruned.counts for pruned in score_together(lab, study, trials)])


def curves(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    points = pd.DataFrame([(n, draw) for n in _counts(study) for draw in (0, 1)], columns=["heads", "draw"])
    trials = []
    for top in _tops(study, paradigm):
        trials += [top, control.random_parts(lab, study, paradigm.name, top)]
    return {"curves": points.join(_outcomes(lab, study, trials))}


def controls(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    tops, others = _tops(study, paradigm), control.other_phenomena(lab, study, study.suite(), paradigm)
    kinds = {
        "unrelated_": [trial for top in tops if (trial := control.unrelated_heads(study, paradigm, top))],
        "others_": [control.on_other_items(top, others) for top in tops if others],
    }
    rows = pd.DataFrame({"heads": _counts(study)})
    for prefix, trials in kinds.items():
        if trials:
            effects = [vars(pruned.effect) for pruned in score_together(lab, study, trials)]
            rows = rows.join(pd.DataFrame(effects).add_prefix(prefix))
    return {"controls": rows}


def perplexity(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    tops = _tops(study, paradigm)
    before, *after = control.perplexities(lab, study, [tops[0].whole(), *tops])
    return {"perplexity": pd.DataFrame({"heads": _counts(study), "before": before, "after": after})}


def cross_pruning(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> dict[str, pd.DataFrame]:
    sources, n, off = list(study.settings.paradigms), min(TOP, study.grid.size), Ablation(off=study.settings.off)
    items = paradigm.items("development")[:CROSS_PRUNED_ITEMS]
    trials = [Trial.of(items, _mask_from(study, name, paradigm, n)[: len(items)], off) for name in sources]
    return {"cross-pruning": pd.DataFrame({"mask_from": sources}).join(_outcomes(lab, study, trials))}


def _mask_from(study: HeadStudy, source: str, paradigm: Paradigm, n: int) -> list[Mask]:
    if source == paradigm.name:
        return masks.for_items(study, paradigm, "top", n)
    return [masks.choose(study, source, "top", n)] * CROSS_PRUNED_ITEMS
