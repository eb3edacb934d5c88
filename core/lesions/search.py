"""The search for a lesion: a greedy choice of parts on linearised margins, which are measured afresh in each round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .harm import Harm, Spared
from .slopes import Scorer, Slopes, accuracy, for_each, typical_size

ROUND_ITEMS = 80
ROUND_PARTS = 20
"""The most that go off between two measurements, and never more than a seventieth of all parts."""
ROUND_FALL = 0.25
"""A round also ends once the lean is forecast to have fallen so far, as slopes hold only nearby."""
CHECK_ITEMS = 240
CHECK_BELOW = 0.55
"""A round's few items are a noisy guide. Once they score less than this, a larger sample says whether to stop."""
AIM = 0.51
"""Accuracy only nears a half as a contrast fades. A search that insisted on less would have to reverse it."""
OVERSHOT = 0.47
CONFIRMING_ITEMS = 600
CONFIRMED = (0.46, 0.52)
"""A stop stands if a still larger sample scores in this range. Otherwise that sample decides from then on."""
MEMORY = 0.6
"""The weight of a round's slopes, against that of the next round's."""
CAUTION = 1.0
"""Standard errors that are taken off a part's gain. Among thousands, many seem to help only by luck."""
FLOOR = 0.3
"""A paradigm that leans so far the wrong way is pushed no further."""
SHORTLIST = 600
PRICE = 1.5
"""What using up the whole size costs, where all the harm that a selective lesion may do costs 1."""


@dataclass(frozen=True)
class Target:
    """The items to fail on. Any run of them should be a fair sample, as rounds take them in turn."""

    scorer: Scorer
    paradigms: Ints
    """`[items]`: the paradigm of each, numbered from 0."""
    parts: int
    thrift: float = 1.0
    """The share of the usual number of items that each measurement uses."""


def search(
    target: Target, spared: Sequence[Spared], size: int, report: Callable[[int], None] = lambda count: None
) -> list[int]:
    """At most `size` parts, in the order of their choice, so that a smaller dose is a beginning of the list.

    The search stops when the target is at chance, or when no part would lower it. `report` is told how many parts are
    off before each measurement, and may raise to cancel.
    """
    harm, evidence = Harm(spared, target.parts), _Evidence(target.paradigms)
    chosen: list[int] = []
    quick, thorough = (_Check(target, items, lambda: report(len(chosen))) for items in (CHECK_ITEMS, CONFIRMING_ITEMS))
    trusted = True
    while True:
        report(len(chosen))
        if len(chosen) < size:
            items = _turn(target, evidence.rounds)
            slopes = Slopes.of(target.scorer, items, _on(target, chosen))
            evidence.add(items, slopes)
        if chosen and (len(chosen) == size or accuracy(slopes.margins) < CHECK_BELOW):
            if enough := quick.enough(chosen) if trusted else None:
                if CONFIRMED[0] <= thorough.accuracy(chosen[:enough]) <= CONFIRMED[1]:
                    return chosen[:enough]
                trusted = False
            if not trusted and (enough := thorough.enough(chosen)):
                return chosen[:enough]
        most = min(size - len(chosen), ROUND_PARTS, max(target.parts // 70, 1))
        if not (more := _choose(evidence, harm, _on(target, chosen), most, PRICE / size)):
            return chosen
        chosen += more


class _Evidence:
    """The target's margins and slopes from recent rounds, kept up to date by linear forecasts as parts go off.

    Margins are in units of their paradigm's typical size. A paradigm's lean is the mean of their tanh: a smooth
    accuracy that runs from -1 to 1, and is 0 at chance.
    """

    KEPT_ROUNDS = 5

    def __init__(self, paradigms: Ints) -> None:
        self._paradigm_of, self.rounds = paradigms, 0

    def add(self, items: Ints, slopes: Slopes) -> None:
        paradigms = self._paradigm_of[items]
        if not self.rounds:
            self._units = np.full(self._paradigm_of.max() + 1, typical_size(slopes.margins), np.float32)
            for paradigm in np.unique(paradigms):
                self._units[paradigm] = typical_size(slopes.margins[paradigms == paradigm])
            self.margins, self.drops = slopes.margins[:0], slopes.drops[:0]
            self._paradigms, self._weights = paradigms[:0], np.zeros(0)
        kept, units = (self.KEPT_ROUNDS - 1) * len(items), self._units[paradigms]
        self.margins = np.r_[slopes.margins / units, self.margins[:kept]]
        self.drops = np.vstack([slopes.drops / units[:, None], self.drops[:kept]])
        self._paradigms = np.r_[paradigms, self._paradigms[:kept]]
        self._weights = np.r_[np.ones(len(items)), MEMORY * self._weights[:kept]]
        self.rounds += 1

    @property
    def lean(self) -> float:
        return float(np.average(np.tanh(self.margins), weights=self._weights))

    def gains(self, drops: Floats, squares: Floats) -> Floats:
        """For some columns of `drops`: what each part would take off the leans. Paradigms that lean far count most."""
        smooth = np.tanh(self.margins)
        totals = np.bincount(self._paradigms, self._weights)[self._paradigms]
        leans = np.bincount(self._paradigms, self._weights * smooth)[self._paradigms] / totals
        weights = (self._weights * np.maximum(leans + FLOOR, 0) * (1 - smooth**2)).astype(np.float32)
        return np.asarray(weights @ drops - CAUTION * np.sqrt(weights**2 @ squares))

    def switch_off(self, part: int) -> None:
        self.margins = self.margins - self.drops[:, part]


def _choose(evidence: _Evidence, harm: Harm, on: Bools, most: int, price: float) -> list[int]:
    """One round's parts. Each gives the most gain for its cost, which is its harm and the `price` of one place."""
    worth = evidence.gains(evidence.drops, np.square(evidence.drops)) / (price + harm.alone)
    candidates = np.flatnonzero(on)[np.argsort(-worth[on], kind="stable")[:SHORTLIST]]
    drops, goal = evidence.drops[:, candidates], evidence.lean - ROUND_FALL
    squares, free = np.square(drops), np.ones(len(candidates), bool)
    chosen: list[int] = []
    while len(chosen) < most and evidence.lean > goal and free.any():
        worth = np.where(free, evidence.gains(drops, squares) / (price + harm.of(candidates)), 0)
        if worth[best := worth.argmax()] <= 0:
            break
        free[best] = False
        chosen.append(int(candidates[best]))
        evidence.switch_off(chosen[-1])
        harm.switch_off(chosen[-1])
    return chosen


def _turn(target: Target, rounds: int) -> Ints:
    """Rounds take their items from the end of the list."""
    count = min(round(ROUND_ITEMS * target.thrift), target.scorer.n_items)
    return (-1 - rounds * count - np.arange(count)) % target.scorer.n_items


def _on(target: Target, off: list[int]) -> Bools:
    on = np.ones(target.parts, bool)
    on[off] = False
    return on


class _Check:
    """Real accuracy on the first so many items, which the rounds reach last or never."""

    def __init__(self, target: Target, items: int, report: Callable[[], None]) -> None:
        self._target, self._report = target, report
        self._items = np.arange(target.scorer.n_items)[: round(items * target.thrift)]
        self._by_size: dict[int, float] = {}

    def accuracy(self, off: list[int]) -> float:
        """`off` must be a beginning of the search's one list."""
        if len(off) not in self._by_size:
            self._report()
            on = for_each(self._items, _on(self._target, off))
            self._by_size[len(off)] = accuracy(self._target.scorer.margins(self._items, on))
        return self._by_size[len(off)]

    def enough(self, chosen: list[int]) -> int | None:
        """How many of these parts reach chance, if all do: to within a tenth, or closer where that overshoots."""
        if self.accuracy(chosen) > AIM:
            return None
        known, enough = self._by_size, len(chosen)
        too_few = max((size for size in known if known[size] > AIM), default=0)
        while enough - too_few > (1 if known[enough] < OVERSHOT else max(enough // 10, 1)):
            middle = max((too_few + enough) // 2, enough - ROUND_PARTS // 2)
            too_few, enough = (too_few, middle) if self.accuracy(chosen[:middle]) <= AIM else (middle, enough)
        # One strong part can turn a preference around. Stopping just short of it may be nearer to chance.
        if known[enough] < OVERSHOT and too_few and known[too_few] - 0.5 < 0.5 - known[enough]:
            return too_few
        return enough
