"""Switch parts off and score items. A classifier always sees both orders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..ablation import Ablation
from ..analysis import pruning
from ..analysis.pruning import MEASURES, ONE_ORDER, Margins
from ..analysis.specificity import Effect
from ..arrays import Bools, Floats
from ..data.design import sides
from ..data.task import Item
from ..heads import Mask
from ..seeds import digest
from ..studies.heads import HeadStudy
from .lab import Lab

_DETAILS = ["pairs", "right_before", "lost", "gained", "margin_before", "margin_after", "tosses"]


@dataclass(frozen=True)
class Trial:
    """Some items, and what is off while they are scored."""

    items: tuple[Item, ...]
    ablation: Ablation
    each: tuple[Mask, ...] = ()
    """Heads that are off besides, for each item its own."""

    @classmethod
    def of(cls, items: Sequence[Item], masks: Sequence[Mask], ablation: Ablation) -> Trial:
        """With a mask for each item, on top of an ablation. Equal masks become part of that."""
        masks = [tuple(sorted({*mask, *ablation.heads})) for mask in masks]
        if len(set(masks)) == 1:
            return cls(tuple(items), replace(ablation, heads=masks[0]))
        return cls(tuple(items), replace(ablation, heads=()), tuple(masks))

    @property
    def masks(self) -> tuple[Mask, ...]:
        """The heads that are off for each item."""
        return self.each or (self.ablation.heads,) * len(self.items)

    @property
    def is_whole(self) -> bool:
        return self.ablation.is_empty and not any(self.each)

    def whole(self) -> Trial:
        """The same items with nothing off."""
        return Trial(self.items, Ablation(off=self.ablation.off))


@dataclass(frozen=True)
class Pruned:
    """Margins of the same items with every part on, and in a trial."""

    trial: Trial
    before: Margins
    after: Margins

    @cached_property
    def counts(self) -> dict[str, float]:
        return pruning.outcome(self.before, self.after)

    @cached_property
    def _measured(self) -> pd.DataFrame:
        return pruning.with_accuracy(pd.DataFrame([self.counts]))

    @property
    def effect(self) -> Effect:
        return Effect.of(self._measured.iloc[0].to_dict())

    @property
    def summary(self) -> pd.DataFrame:
        """One row."""
        one_order = [] if self.before.one_order is None else [f"{ONE_ORDER}baseline", f"{ONE_ORDER}pruned"]
        return self._measured[[*MEASURES, *_DETAILS, *one_order]]

    def sentences(self) -> pd.DataFrame:
        """The items that flipped first, then those whose margin moved most. The index is their place in the trial."""
        before, after, shown = self.before.fair, self.after.fair, list(map(sides, self.trial.items))
        table = pd.DataFrame(
            {
                "good": [good for good, _ in shown],
                "bad": [bad for _, bad in shown],
                "flipped": np.sign(before) != np.sign(after),
                "confidence_before": pruning.confidence(before),
                "confidence_after": pruning.confidence(after),
                "margin_before": before,
                "margin_after": after,
                "tie": self.before.ties,
            }
        )
        return table.iloc[np.lexsort([-np.abs(after - before), ~table["flipped"].to_numpy()])]


def score(lab: Lab, study: HeadStudy, trial: Trial, *, keep_states: bool = False) -> Pruned:
    """The answers are remembered on disk, so a trial that was scored before needs no model."""

    def margins(asked: Trial) -> Margins:
        stored = lab.remembered(study, *_question(asked), lambda: _verdicts(lab, study, [asked], keep_states))
        return _margins(study, stored.reshape(3, -1))

    return Pruned(trial, margins(trial.whole()), margins(trial))


def is_remembered(lab: Lab, study: HeadStudy, trial: Trial) -> bool:
    return all(lab.recall(study, *_question(each)) is not None for each in (trial.whole(), trial))


def _question(trial: Trial) -> tuple[str, str | None]:
    parts = trial.masks, trial.ablation.neurons
    return digest("margins", trial.items, parts), None if trial.is_whole else trial.ablation.off


def score_together(lab: Lab, study: HeadStudy, trials: Sequence[Trial]) -> list[Pruned]:
    """Trials of the same items that differ only in their heads. They share lower layers, and nothing is written."""
    whole = trials[0].whole()
    if trials[0].ablation.neurons:
        before, after = _verdicts(lab, study, [whole])[0], _verdicts(lab, study, trials)
    else:
        before, after = (found := _verdicts(lab, study, [whole, *trials]))[0], found[1:]
    baseline = _margins(study, before)
    return [Pruned(trial, baseline, _margins(study, each)) for trial, each in zip(trials, after, strict=True)]


def whole_margins(lab: Lab, study: HeadStudy, items: Sequence[Item]) -> Margins:
    """With nothing off."""
    return _margins(study, _verdicts(lab, study, [Trial(tuple(items), Ablation())])[0])


def _verdicts(lab: Lab, study: HeadStudy, trials: Sequence[Trial], keep_states: bool = False) -> Floats:
    """`[trials, 3, items]`: the fair margins, those in one order, and which items are ties."""
    items = trials[0].items
    # With nothing off the means are not needed, and a study may not have them yet.
    fixed = Ablation(off="zero") if all(each.is_whole for each in trials) else replace(trials[0].ablation, heads=())
    scorer = lab.scorer(study, items, fixed, keep_states=keep_states)
    on: Bools = study.grid.on([*trial.masks for trial in trials])
    fair, one_order = scorer.verdicts(np.arange(len(on)) % len(items), on).reshape(2, len(trials), len(items))
    return np.stack([fair, one_order, np.broadcast_to(scorer.ties, fair.shape)], axis=1)


def _margins(study: HeadStudy, verdicts: Floats) -> Margins:
    fair, one_order, ties = verdicts
    return Margins(fair, ties.astype(bool), one_order if study.settings.judge_kind.trained else None)
