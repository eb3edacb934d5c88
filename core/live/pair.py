"""A pair that the user typed. Its sentences are never written to disk."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..ablation import Ablation
from ..data.sentences import cleaned
from ..data.task import Item
from ..errors import HeadscopeError
from ..heads import as_mask
from ..studies.heads import HeadStudy
from .lab import Lab
from .prune import Pruned, Trial, score_together
lazy from ..models.scorer import gates_for


def typed_pair(good: str, bad: str) -> Item:
    good, bad, fault = cleaned(good, bad)
    if fault:
        raise HeadscopeError(f"This pair cannot be judged, as {fault}.", "Change that.")
    if good == bad:
        raise HeadscopeError("The two sentences are identical.", "Change a word in one of them.")
    return Item.pair(good, bad)


def _under_each(lab: Lab, study: HeadStudy, item: Item, ablations: list[Ablation]) -> list[Pruned]:
    found = score_together(lab, study, [Trial((item,), ablation) for ablation in ablations])
    if found[0].before.ties.any():
        raise HeadscopeError("The model reads the two sentences as the same tokens, so it cannot tell them apart.")
    return found


def judge_pair(lab: Lab, study: HeadStudy, item: Item, ablation: Ablation) -> Pruned:
    return _under_each(lab, study, item, [ablation])[0]


def deciding_heads(lab: Lab, study: HeadStudy, item: Item, ablation: Ablation) -> pd.DataFrame:
    """For each head, the pair's margin with it on less the margin with it off, with all else as it is."""
    grid = study.grid
    flips = [replace(ablation, heads=as_mask(set(ablation.heads) ^ {head})) for head in range(grid.size)]
    margins = np.array([each.after.fair[0] for each in _under_each(lab, study, item, [ablation, *flips])])
    layer, head = np.divmod(np.arange(grid.size), grid.heads)
    effect = np.where(grid.on([ablation.heads])[0], 1, -1) * (margins[0] - margins[1:])
    return pd.DataFrame({"layer": layer, "head": head, "effect": effect})


def attention(lab: Lab, study: HeadStudy, item: Item, ablation: Ablation, head: int) -> pd.DataFrame:
    """The share of each word's attention that the head gives to each word, with the grammatical sentence first."""
    judge = lab.judge(study)
    words, weights = judge.attention(item, head, gates_for(judge.network, ablation, lab.means(study, ablation.off)))
    source, target = np.divmod(np.arange(weights.size), len(words))
    return pd.DataFrame(
        {
            "from_position": source,
            "from_word": np.take(words, source),
            "to_position": target,
            "to_word": np.take(words, target),
            "weight": weights.ravel(),
        }
    )
