"""A study of head values."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from ..analysis import pruning
from ..analysis.maps import Maps
from ..analysis.pruning import ONE_ORDER
from ..analysis.specificity import Controls, Effect
from ..arrays import Floats, Ints
from ..data.suites import OwnSuite, Suite, open_suite
from ..data.task import FEWEST_PAIRS, Item, Paradigm, folds
from ..errors import Cure, HeadscopeError, unknown
from ..heads import Grid
from ..models.spec import JudgeSpec
from .settings import HeadSettings
from .study import Study, derived
from .tables import ADAPTER, MEANS, PAIRS

_CURVE_FILES = ("curves.parquet", "paper-curves.parquet", "controls.parquet", "perplexity.parquet")
_COUNTED = ("right_before", "lost", "gained", "margin_before", "margin_after")
_MAY_DIFFER = {"seed", "paradigms", "model", "revision", "adapter_from", "estimator", "halves"}
"""Between siblings, besides their training seed."""


@dataclass(frozen=True)
class HeadStudy(Study):
    @property
    def settings(self) -> HeadSettings:
        return cast(HeadSettings, super().settings)

    @property
    def grid(self) -> Grid:
        settings = self.settings
        return Grid(settings.layers, settings.heads)

    @property
    def has_adapter(self) -> bool:
        return all(map(self.store.has, ADAPTER))

    @property
    def judge(self) -> JudgeSpec:
        if not self.settings.training:
            return JudgeSpec(self.model, self.settings.judge)
        entries = [entry for file in ADAPTER if (entry := self.store.entry(file))]
        if len(entries) < len(ADAPTER):
            raise HeadscopeError(f"The study {self.name!r} has not finished training.", "Resume it, or wait.")
        return JudgeSpec(self.model, self.settings.judge, self.folder / "adapter", entries[-1].sha256)

    @derived(MEANS, kept=8)
    def means(self) -> dict[str, Floats] | None:
        """What parts give when they go off to their mean, if the study has stored that."""
        return self.store.arrays(MEANS) if self.store.has(MEANS) else None

    def suite(self) -> Suite:
        """It must still hold the sentences that the study was made from."""
        suite = self._own_suite() if self.settings.own_suite else open_suite(self.settings.suite)
        if suite.hash != self.settings.suite_hash:
            raise HeadscopeError(f"The suite {suite.name} has changed since the study {self.name!r} was made from it.")
        return suite

    @derived(PAIRS, kept=4)
    def _own_suite(self) -> OwnSuite:
        return OwnSuite(self.settings.suite, self.store.table(PAIRS))

    def suite_named(self, name: str) -> Suite:
        """For pages: the study's own suite by its name, or else the starter suite. Never a path."""
        return self.suite() if name in (self.settings.suite, self.suite().name) else open_suite("starter")

    def attribution_items(self, paradigm: Paradigm) -> list[Item]:
        """Only in the paper's game does a classifier meet other pairs' bad sentences."""
        return paradigm.items("attribution", permuted=self.settings.game.is_papers and bool(self.settings.training))

    def halves(self, paradigm: Paradigm) -> Ints:
        """The half that each attribution item is in."""
        return folds(len(paradigm.halves)) if self.settings.halves == "by-place" else paradigm.halves

    @derived("values.parquet")
    def maps(self) -> Maps:
        """Those that are finished so far."""
        table, size, planned = self.table("values"), self.grid.size, self.settings.paradigms
        phenomena = {name: planned[name] for name in table["paradigm"][::size]}
        return Maps(self.grid, phenomena, *(table[name].to_numpy(float).reshape(-1, size) for name in ("value", "se")))

    @derived("values.parquet")
    def half_maps(self) -> list[Maps]:
        """The maps from each half of the items, for cross-fitting."""
        whole, table = self.maps(), self.table("values")
        halves = (table[f"half_{half}"].to_numpy(float)[: whole.values.size] for half in (0, 1))
        return [replace(whole, values=half.reshape(whole.values.shape), se=whole.se * np.sqrt(2)) for half in halves]

    def require_map(self, paradigm: str) -> None:
        if paradigm not in self.settings.paradigms:
            cure = Cure(f"`headscope export {self.name} accuracy` lists its paradigms.", "Choose one from the list.")
            raise unknown(f"paradigm in the study {self.name!r}", paradigm, self.settings.paradigms, cure)
        if paradigm not in self.maps().phenomena:
            raise HeadscopeError(f"The study {self.name!r} has not reached {paradigm} yet.", "Resume it, or wait.")

    def is_split(self, paradigm: str) -> bool:
        """Whether the paradigm had enough items to keep some back for pruning."""
        return bool(self.table("diagnostics").set_index("paradigm")["split"][paradigm])

    def one_of_each(self, besides: str) -> list[str]:
        """The first paradigm of each phenomenon."""
        phenomena = self.maps().phenomena
        firsts = {phenomena[name]: name for name in reversed(phenomena) if name != besides}
        return [name for name in phenomena if name in firsts.values()]

    def sibling(self, among: Iterable[HeadStudy], paradigms: Iterable[str] | None = None) -> HeadStudy | None:
        """A study that differs only in its classifier's training seed, with maps of these paradigms (default: all)."""
        if not (training := self.settings.training):
            return None
        wanted = set(self.maps().paradigms if paradigms is None else paradigms)
        for other in among:
            with suppress(HeadscopeError):
                if (
                    set(self.settings.differences(other.settings)) - _MAY_DIFFER == {"training"}
                    and (other.settings.training or {}) | {"seed": training["seed"]} == training
                    and wanted <= set(other.maps().paradigms)
                ):
                    return other
        return None

    def _with_phenomena(self, table: pd.DataFrame) -> pd.DataFrame:
        table.insert(1, "phenomenon", table["paradigm"].map(self.settings.paradigms))
        return table

    def values(self) -> pd.DataFrame:
        return self._with_phenomena(self.table("values")[["paradigm", "layer", "head", "value", "se", "sampling_se"]])

    def diagnostics(self) -> pd.DataFrame:
        return self._with_phenomena(self.table("diagnostics"))

    def profile(self) -> pd.DataFrame:
        return self.table("profile")[list(self.registered("profile").columns)]

    def _is_earlier(self, table: str) -> bool:
        """Whether to read what version 0.1.0 stored, because the fair table that replaces it is not yet as far."""
        return self.has(f"paper-{table}") and not self.finished(f"paper-{table}") <= self.finished(table)

    def _margins(self, table: str) -> pd.DataFrame:
        """With a blank fair margin where there is only the one-order margin of version 0.1.0."""
        if not self._is_earlier(table):
            return self.table(table)
        return self.table(f"paper-{table}").rename(columns={"margin": f"{ONE_ORDER}margin"}).assign(margin=np.nan)

    @derived("items.parquet", "paper-items.parquet", "bigrams.parquet")
    def accuracy(self) -> pd.DataFrame:
        """On the development items, with every head on. What does not apply to the study's judge is blank."""
        items = self._margins("items")
        ties, blank = items["tie"].to_numpy(), pd.Series(np.nan, items.index)
        permuted = items.get("permuted_margin", blank)
        marks = items.assign(
            right=pruning.credit(items["margin"].to_numpy(), ties),
            one_order=pruning.credit(items.get(f"{ONE_ORDER}margin", blank).to_numpy(), ties),
            permuted=(permuted > 0).astype(float).where(permuted.notna()),
            toss=items["margin"].eq(0) & ~ties,
        )
        table = marks.groupby("paradigm", sort=False, as_index=False).agg(
            accuracy=("right", "mean"),
            permuted_accuracy=("permuted", "mean"),
            pairs=("right", "size"),
            ties=("tie", "sum"),
            tosses=("toss", "sum"),
            margin=("margin", "mean"),
            one_order_accuracy=("one_order", "mean"),
        )
        pairs = table["pairs"].to_numpy()
        table.insert(3, "right", (table["accuracy"] * pairs).round(1))
        right = table["accuracy"].fillna(table["one_order_accuracy"]).to_numpy() * pairs
        table.insert(6, "at_chance", pruning.at_chance(right, pairs))
        table.insert(7, "too_small", pairs < FEWEST_PAIRS)
        table.insert(8, "prefers_starred", pruning.below_chance(right, pairs))
        bigrams = pd.Series(dtype=float)
        if self.has("bigrams"):
            bigrams = self.table("bigrams").set_index("paradigm")["accuracy"]
        return self._with_phenomena(table.assign(bigram_accuracy=table["paradigm"].map(bigrams)))

    def items(self) -> pd.DataFrame:
        """The margin of each of the user's own items, with their columns; of a named suite, its development pairs."""
        table, suite = self._margins("items"), self.suite()
        margins = [name for name in ("margin", f"{ONE_ORDER}margin") if name in table]
        if isinstance(suite, OwnSuite):
            if self.has("margins") or self.has("paper-margins"):
                table = pd.concat([table, self._margins("margins")]).drop_duplicates(["paradigm", "row"])
            return _own_items(suite, table, margins, self.settings.trains)
        shown = [suite.paradigm(name).listed[row] for name, row in zip(table["paradigm"], table["row"], strict=True)]
        table = table.assign(good=[item.good for item in shown], bad=[item.bad for item in shown])
        return table[["paradigm", "good", "bad", *margins]]

    def _earlier(self, table: str) -> pd.DataFrame:
        """A classifier's figures go under their `one_order_` names, and leave the fair columns blank."""
        counts = self.table(f"paper-{table}")
        if self.settings.training:
            counts = counts.assign(**{ONE_ORDER + name: counts[name] for name in _COUNTED})
            counts[list(_COUNTED)] = np.nan
        return pruning.with_accuracy(counts)

    def paper_curves(self) -> pd.DataFrame:
        """As version 0.1.0 stored them, with random heads from all layers."""
        return self._earlier("curves")

    @derived(*_CURVE_FILES)
    def curves(self) -> pd.DataFrame:
        """With the top heads off (draw 0, which has the other controls), and with as many random ones (from 1)."""
        return self.paper_curves() if self._is_earlier("curves") else self.fair_curves()

    @derived(*_CURVE_FILES)
    def fair_curves(self) -> pd.DataFrame:
        """Those that are finished so far, whatever an earlier version stored."""
        rows = pruning.with_accuracy(self.table("curves"))
        for table, prefix in (("controls", ""), ("perplexity", "perplexity_")):
            if self.has(table):
                more = self.table(table).assign(draw=0).set_index(["paradigm", "heads", "draw"]).add_prefix(prefix)
                rows = rows.join(more, on=["paradigm", "heads", "draw"])
        return rows

    @property
    def has_curves(self) -> bool:
        return self.has("curves") or self.has("paper-curves")

    def recorded_curve(self, paradigm: str) -> pd.DataFrame | None:
        """One paradigm's rows of the curves, if it has them; the fair ones if it has both."""
        return self._curves_by_paradigm().get(paradigm)

    @derived(*_CURVE_FILES)
    def _curves_by_paradigm(self) -> dict[Hashable, pd.DataFrame]:
        earlier = list(self.paper_curves().groupby("paradigm")) if self.has("paper-curves") else []
        return dict(earlier + (list(self.fair_curves().groupby("paradigm")) if self.has("curves") else []))

    def recorded_controls(self, paradigm: str, heads: int) -> tuple[Effect, Controls] | None:
        """What so many top heads cost a paradigm, and its controls, if all of them are stored."""
        tables = ("curves", "controls") if self.settings.training else ("curves", "controls", "perplexity")
        if any(paradigm not in self.finished(table) for table in tables):
            return None
        rows = self._curves_by_paradigm()[paradigm]
        if not len(rows := rows[rows["heads"] == heads]):
            return None
        top = rows[rows["draw"] == 0].iloc[0].dropna().to_dict()
        random = Effect.of(rows[rows["draw"] > 0].mean(numeric_only=True).to_dict())
        unrelated, others = (
            Effect.of(top, each) if f"{each}pruned" in top else None for each in ("unrelated_", "others_")
        )
        perplexity = (top["perplexity_before"], top["perplexity_after"]) if "perplexity_after" in top else None
        return Effect.of(top), Controls(random, unrelated, others, perplexity)

    def cross_pruning(self) -> pd.DataFrame:
        """Each paradigm's top ten heads, scored on every paradigm."""
        if self._is_earlier("cross-pruning"):
            return self.paper_cross_pruning()
        return _changes(pruning.with_accuracy(self.table("cross-pruning")))

    def paper_cross_pruning(self) -> pd.DataFrame:
        """As version 0.1.0 stored it."""
        return _changes(self._earlier("cross-pruning"))


def _changes(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells[["mask_from", "paradigm"]]
    for prefix in ("", ONE_ORDER):
        if f"{prefix}delta" in cells:
            table = table.join(cells[[prefix + name for name in ("delta", "low", "high")]])
            table[f"{prefix}margin_delta"] = cells[f"{prefix}margin_after"] - cells[f"{prefix}margin_before"]
    return table


def _own_items(suite: OwnSuite, table: pd.DataFrame, margins: list[str], trained: bool) -> pd.DataFrame:
    parts = []
    for name, scored in table.groupby("paradigm"):
        rows = suite.rows(str(name)).drop(columns=["phenomenon", "source"])
        for place, column in enumerate(margins, start=3):
            rows.insert(place, column, scored.set_index("row")[column].reindex(range(len(rows))).to_numpy())
        if trained:
            seen = np.isin(np.arange(len(rows)), suite.paradigm(str(name)).rows("training"))
            rows["split"] = np.where(seen, "training", "held out")
        parts.append(rows)
    return pd.concat(parts).sort_index().reset_index(drop=True)
