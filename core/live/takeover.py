"""What each head that is still on contributes, while other parts are off."""

from dataclasses import replace

import numpy as np

from ..analysis.maps import HeadMap
from ..arrays import Floats
from ..seeds import digest
from ..shapley.game import item_variance
from ..studies.heads import HeadStudy
from .lab import Lab
from .prune import Trial

ITEMS = 50
SMALLEST_GAIN = 0.1
"""As a share of the largest contribution now. A gain can be clear of its error and still be too small to matter."""


def contributions(lab: Lab, study: HeadStudy, trial: Trial) -> HeadMap:
    """The slope of the mean margin in each head's gate: an estimate of what switching it off too would cost."""
    items, ablation = trial.items[:ITEMS], trial.ablation

    def slopes() -> Floats:
        on = study.grid.on(trial.masks[:ITEMS])
        by_item = lab.scorer(study, items, replace(ablation, heads=())).gradients(np.arange(len(items)), on)[1] * on
        return np.array([by_item.mean(0), np.sqrt(item_variance(by_item))])

    question = digest("contributions", items, trial.masks[:ITEMS], ablation.neurons)
    values, se = lab.remembered(study, question, ablation.off, slopes).reshape(2, -1)
    return HeadMap(study.grid, values, se)


def gains(whole: HeadMap, pruned: HeadMap) -> list[int]:
    """The heads that help now, and clearly more than in the whole model; those that have gained most first."""
    gain = HeadMap(whole.grid, pruned.values - whole.values, np.hypot(pruned.se, whole.se))
    backing = (
        gain.clear & (gain.values > SMALLEST_GAIN * np.abs(pruned.values).max()) & pruned.clear & (pruned.values > 0)
    )
    return [int(head) for head in gain.ranking if backing[head]]
