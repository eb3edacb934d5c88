"""What a model made of some items: the surprisal of each word and region, and the verdicts that follow. All in bits."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
lazy from scipy import stats
lazy from scipy.special import bdtr, bdtrc

from ..data.design import WHOLE, DesignItem, Word
from ..data.predictions import Place, Prediction
from .maps import Z

type Piece = tuple[int, float]
"""A token's first character in its sentence, and its surprisal."""
_REGION_COLUMNS = ["paradigm", "item", "condition", "region", "words", "surprisal"]


@dataclass(frozen=True)
class Reading:
    """One item, as the model read it. A token belongs to the word and the region in which it begins."""

    paradigm: str
    item: DesignItem
    pieces: Mapping[str, Sequence[Piece]]
    """By sentence."""

    @cached_property
    def words(self) -> list[tuple[str, Word, float | None]]:
        """Each with its condition. A word has no surprisal of its own if a token that began before it covers it."""
        found: list[tuple[str, Word, float | None]] = []
        for condition in self.item.conditions:
            for word in condition.words():
                own = [bits for start, bits in self.pieces[condition.sentence] if word.span[0] <= start < word.span[1]]
                found.append((condition.name, word, sum(own) if own else None))
        return found

    @cached_property
    def regions(self) -> dict[Place, float]:
        conditions = self.item.conditions
        totals = {(each.name, name): 0.0 for each in conditions for name in (*(r.name for r in each.regions), WHOLE)}
        for condition, word, bits in self.words:
            totals[condition, word.region] += bits or 0
            totals[condition, WHOLE] += bits or 0
        return totals


@dataclass(frozen=True, eq=False)
class Surprisals:
    readings: Sequence[Reading]

    def of(self, paradigm: str) -> Surprisals:
        return Surprisals([each for each in self.readings if each.paradigm == paradigm])

    def effects(self) -> pd.DataFrame:
        """A row for each item and comparison."""
        rows = [
            (each.paradigm, each.item.name, verdict.prediction, verdict.effect, verdict.holds)
            for each in self.readings
            for verdict in each.item.verdicts(each.regions)
        ]
        return pd.DataFrame(rows, columns=["paradigm", "item", "prediction", "effect", "holds"])

    def words(self) -> pd.DataFrame:
        """A row for each word of each sentence, in the order of reading."""
        rows = [
            (each.paradigm, each.item.name, condition, word.region, word.text, bits or 0.0)
            for each in self.readings
            for condition, word, bits in each.words
        ]
        return pd.DataFrame(rows, columns=["paradigm", "item", "condition", "region", "word", "surprisal"])

    def regions(self) -> pd.DataFrame:
        """A row for each region of each sentence, the empty ones too, with a column for each factor."""
        rows, levels = [], []
        for each in self.readings:
            for condition in each.item.conditions:
                for region in condition.regions:
                    words = condition.sentence[slice(*region.span or (None,))]
                    bits = each.regions[condition.name, region.name]
                    rows.append((each.paradigm, each.item.name, condition.name, region.name, words, bits))
                    levels.append({_factor_column(factor): level for factor, level in condition.levels})
        return pd.DataFrame(rows, columns=_REGION_COLUMNS).join(pd.DataFrame(levels))

    def summary(self) -> pd.DataFrame:
        """A row for each formula of each paradigm: how often it holds, with a 95% interval, against chance."""
        outcomes: dict[tuple[str, Prediction], list[bool]] = defaultdict(list)
        for each in self.readings:
            for prediction in each.item.predictions:
                outcomes[each.paradigm, prediction].append(prediction.holds(each.regions))
        rows = []
        for (paradigm, prediction), holds in outcomes.items():
            (low, high), chance = _wilson(sum(holds), len(holds)), prediction.chance
            counts = len(holds), sum(holds), np.mean(holds), low, high
            shown_chance = np.nan if chance is None else chance
            rows.append((paradigm, prediction.text, *counts, shown_chance, _against(chance, sum(holds), len(holds))))
        columns = ["paradigm", "formula", "items", "holds", "accuracy", "low", "high", "chance", "verdict"]
        return pd.DataFrame(rows, columns=columns)

    def profile(self) -> pd.DataFrame:
        """Of one paradigm: each condition's mean surprisal in each region, with a 95% interval over the items."""
        items = [each.item for each in self.readings]
        labels = {r.name: r.label or r.name for item in items for each in item.conditions for r in each.regions}
        scored = {region for item in items for each in item.comparisons for (_, region), _ in each.weights}
        grouped = self.regions().groupby(["condition", "region"], sort=False)["surprisal"]
        table = grouped.agg(surprisal="mean", error="sem", items="size").reset_index()
        reach = table.pop("error") * stats.t.ppf(0.975, table["items"] - 1)
        return table.assign(
            low=table["surprisal"] - reach,
            high=table["surprisal"] + reach,
            label=table["region"].map(labels),
            predicted=table["region"].isin(scored) | (WHOLE in scored),
        )

    def caveats(self) -> list[str]:
        covered = [(each, word) for each in self.readings for _, word, bits in each.words if bits is None]
        if not covered:
            return []
        first, word = covered[0]
        return [
            f"In {len(covered):,} places a word or a region has no token of its own, and so has surprisal 0. It begins "
            f"inside a token, which counts towards what is before it, or the tokenizer drops it. The first is "
            f"“{word.text}” in item {first.item.name} of {first.paradigm}."
        ]


def _factor_column(factor: str) -> str:
    return f"factor_{factor}" if factor in _REGION_COLUMNS else factor


def _wilson(count: int, total: int) -> Iterable[float]:
    middle, reach = count + Z**2 / 2, Z * np.sqrt(count * (total - count) / total + Z**2 / 4)
    return np.clip(np.array([middle - reach, middle + reach]) / (total + Z**2), 0, 1).tolist()  # type: ignore[no-any-return]


def _against(chance: float | None, count: int, total: int) -> str:
    """By an exact two-sided binomial test at 5%. With only a few items, an interval would promise too much."""
    if chance is None:
        return "no chance level"
    if bdtrc(count - 1, total, chance) < 0.025:
        return "above chance"
    return "below chance" if bdtr(count, total, chance) < 0.025 else "cannot be told from chance"
