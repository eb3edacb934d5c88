"""What a lesion does, on pairs and text that the search never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from .lesion import Dose, Score
from .plan import Plan, Sample
from .slopes import accuracy
from .subject import Subject

TARGET_ITEMS = 320
OTHER_ITEMS = 576
"""Shared among the other phenomena."""
DOSES = (0.25, 0.5, 0.75)
"""The shares of a lesion at which its curve is measured, besides none and all."""
RANDOM_DRAWS = 8
FEWEST_IN_A_SHARE = 12


def each_of(total: int, phenomena: int) -> int:
    """How many items each of so many phenomena gets."""
    return int(np.clip(total // max(phenomena, 1), FEWEST_IN_A_SHARE, 200))


def dose_sizes(size: int) -> list[int]:
    return sorted({0, *(round(share * size) for share in DOSES), size})


@dataclass(frozen=True)
class Examination:
    """The held-out items of one plan. Every figure of a lesion is of these."""

    subject: Subject
    plan: Plan
    target: Sample
    others: dict[str, Sample]

    @classmethod
    def of(cls, subject: Subject, plan: Plan) -> Examination:
        each = each_of(OTHER_ITEMS, len(plan.others))
        others = {name: subject.affordable(items.scored, each) for name, items in plan.others.items()}
        return cls(subject, plan, subject.affordable(plan.target.scored, TARGET_ITEMS), others)

    def full(self, parts: Sequence[int]) -> tuple[Dose, list[Score], list[Score]]:
        """On all items: the overall figures, those of the target's paradigms, and those of the other phenomena."""
        on, names = self.subject.on(parts), np.array(self.target.paradigms)
        before, after = (self.subject.margins(self.target.items, each) for each in (self.subject.on(), on))
        paradigms = [
            _score(name, before[names == name], after[names == name]) for name in dict.fromkeys(names.tolist())
        ]
        phenomena = [self.score(name, sample, parts) for name, sample in self.others.items()]
        others = float(np.mean([each.pruned for each in phenomena])) if phenomena else None
        return self._dose(len(parts), accuracy(after), others, on[None]), paradigms, phenomena

    def partial(self, parts: Sequence[int]) -> Dose:
        """A point on the way, from a share of the items."""
        return self._estimated(len(parts), self.subject.on(parts)[None])

    def random(self, parts: Sequence[int], rng: np.random.Generator) -> Dose:
        """As many random parts from the same layers. The items take turns among several draws."""
        layers, per_layer = self.subject.shape
        counts = np.bincount(np.array(parts, int) // per_layer, minlength=layers)
        in_order = np.broadcast_to(np.arange(per_layer) >= counts[:, None], (RANDOM_DRAWS, layers, per_layer))
        return self._estimated(len(parts), rng.permuted(in_order, axis=2).reshape(RANDOM_DRAWS, -1))

    def score(self, name: str, sample: Sample, parts: Sequence[int]) -> Score:
        return _score(name, *(self.subject.margins(sample.items, self.subject.on(off)) for off in ((), parts)))

    def _estimated(self, size: int, masks: Bools) -> Dose:
        others = [self._accuracy(sample, masks, 0.25) for sample in self.others.values()]
        target = self._accuracy(self.target, masks, 1 if len(masks) > 1 else 0.5)
        return self._dose(size, target, float(np.mean(others)) if others else None, masks)

    def _accuracy(self, sample: Sample, masks: Bools, share: float) -> float:
        """The whole model's accuracy on all items, plus the change on a share of them."""
        whole = self.subject.margins(sample.items, self.subject.on())
        items = sample.items[: max(round(share * len(whole)), FEWEST_IN_A_SHARE)]
        change = accuracy(self.subject.margins(items, _in_turn(masks, len(items)))) - accuracy(whole[: len(items)])
        return float(np.clip(accuracy(whole) + change, 0, 1))

    def _dose(self, size: int, target: float, others: float | None, masks: Bools) -> Dose:
        text, probe = self.plan.scored_text, self.plan.probe
        perplexity = contrast = None
        if self.subject.model.is_language_model:
            perplexity = self.subject.perplexity(text, _in_turn(masks, len(text)))
        if probe:
            # A line's two pairs get the same mask, so that a bias cancels.
            contrast = 2 * float(self.subject.margins(probe, _in_turn(masks, len(probe) // 2).repeat(2, 0)).mean())
        return Dose(size, target, others, perplexity, contrast)


def _in_turn(masks: Bools, items: int) -> Bools:
    """`[items, parts]`. Each mask gets a run of items, and so its share of every paradigm."""
    return masks[np.arange(items) * len(masks) // items]


def _score(name: str, before: Floats, after: Floats) -> Score:
    return Score(name, len(before), accuracy(before), accuracy(after))
