"""Switch heads off and score pairs: a paradigm's development pairs, or one that the user typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..analysis import pruning
from ..arrays import Floats
from ..data.sentences import cleaned
from ..data.suites import Suite
from ..data.task import Item
from ..errors import HeadscopeError
from ..heads import NO_HEADS, Mask
from ..store.study import Study
from . import masks
from .lab import Lab, fill_of


@dataclass(frozen=True)
class Pruned:
    """Margins of the same pairs with every head on and under a mask."""

    paradigm: str
    suite: str
    items: Sequence[Item]
    before: Floats
    after: Floats

    @cached_property
    def summary(self) -> pd.DataFrame:
        table = pruning.with_accuracy(pruning.outcomes(self.before, self.after))
        table = table.assign(paradigm=self.paradigm, suite=self.suite)
        first = ["paradigm", "baseline", "pruned", "delta", "low", "high"]
        return table[first + [name for name in table.columns if name not in first]]

    def sentences(self) -> pd.DataFrame:
        """The pairs that flipped first, then those whose margin moved most."""
        table = pd.DataFrame(
            {
                "paradigm": self.paradigm,
                "good": [item.good for item in self.items],
                "bad": [item.bad for item in self.items],
                "flipped": (self.before > 0) != (self.after > 0),
                "confidence_before": pruning.confidence(self.before),
                "confidence_after": pruning.confidence(self.after),
                "margin_before": self.before,
                "margin_after": self.after,
            }
        )
        order = np.lexsort([-np.abs(self.after - self.before), ~table["flipped"].to_numpy()])
        return table.iloc[order].reset_index(drop=True)


def score_paradigm(
    lab: Lab, study: Study, suite: Suite, paradigm: str, chosen: list[Mask], off: str, *, keep_states: bool = True
) -> Pruned:
    """`chosen` is one mask, or one for each pair."""
    items = suite.paradigm(paradigm).items("development")
    before, after = (
        lab.margins(study, items, masks.by_item(study.grid, each, len(items)), off, keep_states=keep_states)
        for each in ([NO_HEADS], chosen)
    )
    return Pruned(paradigm, suite.name, items, before, after)


def both_orders(good: str, bad: str) -> list[Item]:
    """A typed pair, checked. The classifier favours one position a little, so it is asked both ways round."""
    good, bad, fault = cleaned(good, bad)
    if fault:
        raise HeadscopeError(f"This pair cannot be judged, as {fault}. Change that.")
    if good == bad:
        raise HeadscopeError("The two sentences are identical. Change a word in one of them.")
    return [Item.pair(good, bad, good_first) for good_first in (True, False)]


def _pair_margins(lab: Lab, study: Study, good: str, bad: str, chosen: list[Mask], off: str) -> Floats:
    """One margin for each mask. Typed sentences are never written to the cache of answers."""
    game = lab.game(study, both_orders(good, bad), off)
    if not game.signs.any():
        raise HeadscopeError("The model reads the two sentences as the same tokens, so it cannot tell them apart.")
    on = np.repeat(study.grid.on(chosen), 2, axis=0)
    return np.asarray(game.margins(np.arange(len(on)) % 2, on).reshape(-1, 2).mean(1))


def score_pair(lab: Lab, study: Study, good: str, bad: str, mask: Mask, off: str) -> Pruned:
    before, after = _pair_margins(lab, study, good, bad, [(), mask], off)[:, None]
    return Pruned("own pair", "typed", both_orders(good, bad)[:1], before, after)


def deciding_heads(lab: Lab, study: Study, good: str, bad: str, mask: Mask, off: str) -> pd.DataFrame:
    """For each head, the pair's margin with it on less the margin with it off, with the rest of the mask as it is."""
    grid = study.grid
    flips = [tuple(set(mask) ^ {head}) for head in range(grid.size)]
    margins = _pair_margins(lab, study, good, bad, [mask, *flips], off)
    layer, head = np.divmod(np.arange(grid.size), grid.heads)
    effect = np.where(grid.on([mask])[0], 1, -1) * (margins[0] - margins[1:])
    return pd.DataFrame({"layer": layer, "head": head, "effect": effect})


def attention(lab: Lab, study: Study, good: str, bad: str, mask: Mask, off: str, head: int) -> pd.DataFrame:
    """The share of each word's attention that the head gives to each word, with the grammatical sentence first."""
    item = both_orders(good, bad)[0]
    words, weights = lab.judge(study).attention(item, study.grid.on([mask])[0], head, fill_of(study, off))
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
