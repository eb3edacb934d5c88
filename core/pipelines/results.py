"""Reading a study. Nothing here loads a model."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis import pruning
from ..analysis.maps import Maps
from ..data.catalogue import title
from ..data.suites import SUITES, OwnSuite, Suite, open_suite
from ..data.task import FEWEST_PAIRS
from ..errors import HeadscopeError, unknown
from ..store.study import Study, all_studies


def maps(study: Study) -> Maps:
    """The maps that are finished so far."""
    return _maps(study, study.version("values.parquet"))


@lru_cache(maxsize=16)
def _maps(study: Study, version: object) -> Maps:
    table, size = study.table("values"), study.grid.size
    phenomena = {name: study.settings.paradigms[name] for name in table["paradigm"][::size]}
    return Maps(study.grid, phenomena, *(table[name].to_numpy(float).reshape(-1, size) for name in ("value", "se")))


def require(study: Study, paradigm: str) -> None:
    """Check that the study has a map of this paradigm."""
    if paradigm in study.settings.paradigms and paradigm not in maps(study).phenomena:
        raise HeadscopeError(f"The study {study.name!r} has not reached {paradigm} yet. Resume it, or wait.")
    if paradigm not in study.settings.paradigms:
        cure = f"`headscope export {study.name} accuracy` lists its paradigms."
        raise unknown(f"paradigm in the study {study.name!r}", paradigm, study.settings.paradigms, cure)


def half_maps(study: Study) -> list[Maps]:
    """The maps from each half of the pairs, for cross-fitting."""
    whole, table = maps(study), study.table("values")
    halves = (table[f"half_{half}"].to_numpy(float)[: whole.values.size] for half in (0, 1))
    return [replace(whole, values=half.reshape(whole.values.shape), se=whole.se * np.sqrt(2)) for half in halves]


def is_split(study: Study, paradigm: str) -> bool:
    """Whether the paradigm had enough pairs to keep some back for pruning."""
    return bool(study.table("diagnostics").set_index("paradigm")["split"][paradigm])


def suite_of(study: Study, name: str | Path | Suite | None = None) -> Suite:
    """The named suite, or the study's own, which must hold the sentences that the study was made from."""
    if name is not None and not (name == study.settings.suite and name in SUITES):
        return open_suite(name)
    if study.settings.suite in SUITES:
        suite = open_suite(study.settings.suite)
    else:
        suite = _own_suite(study, study.version("pairs.parquet"))
    if suite.hash != study.settings.suite_hash:
        raise HeadscopeError(f"The suite {suite.name} has changed since the study {study.name!r} was made from it.")
    return suite


def stored_suite(study: Study, name: str) -> Suite:
    """For pages: the study's own suite by its name, or `starter`. Never a path."""
    return suite_of(study, None if name == study.settings.suite else "starter")


@lru_cache(maxsize=4)
def _own_suite(study: Study, version: object) -> OwnSuite:
    return OwnSuite(study.settings.suite, study.table("pairs"))


def _with_phenomena(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    table.insert(1, "phenomenon", table["paradigm"].map(study.settings.paradigms))
    return table


def values(study: Study) -> pd.DataFrame:
    return _with_phenomena(study, study.table("values")[["paradigm", "layer", "head", "value", "se", "sampling_se"]])


def accuracy(study: Study) -> pd.DataFrame:
    """On the development pairs: as true minimal pairs, and with the paper's permuted pairing."""
    return _accuracy(study, study.version("items.parquet")).copy()


@lru_cache(maxsize=16)
def _accuracy(study: Study, version: object) -> pd.DataFrame:
    items = study.table("items")
    permuted = (items["permuted_margin"] > 0).astype(float).where(items["permuted_margin"].notna())
    marks = items.assign(right=items["margin"] > 0, permuted=permuted)
    table = marks.groupby("paradigm", sort=False, as_index=False).agg(
        accuracy=("right", "mean"),
        permuted_accuracy=("permuted", "mean"),
        right=("right", "sum"),
        pairs=("right", "size"),
        ties=("tie", "sum"),
    )
    table["at_chance"] = pruning.at_chance(table["right"].to_numpy(), table["pairs"].to_numpy())
    return _with_phenomena(study, table.assign(too_small=table["pairs"] < FEWEST_PAIRS))


def diagnostics(study: Study) -> pd.DataFrame:
    return _with_phenomena(study, study.table("diagnostics"))


def warnings(study: Study, paradigms: Iterable[str]) -> list[str]:
    """What should keep a reader from trusting these paradigms' results."""
    found, wanted, scores = [], set(paradigms), accuracy(study)
    for table, column, warning in (
        (scores, "too_small", f"Fewer than {FEWEST_PAIRS} pairs are too few to say anything about"),
        (scores[~scores["too_small"]], "at_chance", "The model is not clearly better than guessing on"),
        (study.table("diagnostics"), "noisy", "Sampling stopped at its cap, so small values are noisy, for"),
    ):
        if flagged := [name for name in table["paradigm"][table[column]] if name in wanted]:
            more = f" and {len(flagged) - 3} more" if len(flagged) > 3 else ""
            found.append(f"{warning}: {'; '.join(map(title, flagged[:3]))}{more}.")
    return found


def one_of_each(study: Study, besides: str) -> list[str]:
    """The first paradigm of each phenomenon."""
    phenomena = maps(study).phenomena
    firsts = {phenomena[name]: name for name in reversed(phenomena) if name != besides}
    return [name for name in phenomena if name in firsts.values()]


def curves(study: Study) -> pd.DataFrame:
    """Accuracy with the top heads off (draw 0), and with as many random ones (draws from 1)."""
    return pruning.with_accuracy(study.table("curves"))


def recorded_curve(study: Study, paradigm: str) -> pd.DataFrame | None:
    """One paradigm's rows of the curves, if it has them."""
    return _curves_by_paradigm(study, study.version("curves.parquet")).get(paradigm)


@lru_cache(maxsize=16)
def _curves_by_paradigm(study: Study, version: object) -> dict[Hashable, pd.DataFrame]:
    return dict(list(curves(study).groupby("paradigm"))) if version else {}


def cross_pruning(study: Study) -> pd.DataFrame:
    return pruning.with_accuracy(study.table("cross-pruning"))[["mask_from", "paradigm", "delta", "low", "high"]]


def items(study: Study) -> pd.DataFrame:
    """The margin of each of the user's own pairs, with their columns; of a named suite, its development pairs."""
    table, suite = study.table("items"), suite_of(study)
    if isinstance(suite, OwnSuite):
        if study.has("margins"):
            table = pd.concat([table, study.table("margins")]).drop_duplicates(["paradigm", "row"])
        return _own_items(suite, table, study.settings.trains)
    for place, side in enumerate(("good", "bad"), start=1):
        rows = zip(table["paradigm"], table["row"], strict=True)
        table.insert(place, side, [getattr(suite.paradigm(name), side)[row] for name, row in rows])
    return table[["paradigm", "good", "bad", "margin"]]


def _own_items(suite: OwnSuite, margins: pd.DataFrame, trained: bool) -> pd.DataFrame:
    parts = []
    for name, scored in margins.groupby("paradigm"):
        rows = suite.rows(str(name)).drop(columns=["phenomenon", "source"])
        rows.insert(3, "margin", scored.sort_values("row")["margin"].to_numpy())
        if trained:
            seen = np.isin(np.arange(len(rows)), suite.paradigm(str(name)).rows("training"))
            rows["split"] = np.where(seen, "training", "held out")
        parts.append(rows)
    return pd.concat(parts).sort_index().reset_index(drop=True)


def browsable(kind: str = "heads") -> dict[str, Study]:
    """The studies that have something to show. A damaged one does not hide the others."""
    found = {}
    for name, study in all_studies().items():
        try:
            if study.manifest.kind == kind and study.has("values" if kind == "heads" else "probes"):
                found[name] = study
        except HeadscopeError:
            continue
    return found


def sibling(study: Study, paradigms: Iterable[str] | None = None, among: Iterable[Study] | None = None) -> Study | None:
    """A study that differs only in its classifier's training seed, and has maps of these paradigms (default: all)."""
    if not (training := study.settings.training):
        return None
    wanted = set(maps(study).paradigms if paradigms is None else paradigms)
    for other in browsable().values() if among is None else among:
        differences = set(study.settings.differences(other.settings)) - {
            "seed",
            "paradigms",
            "model",
            "adapter_from",
            "estimator",
        }
        retrained = (
            differences == {"training"} and (other.settings.training or {}) | {"seed": training["seed"]} == training
        )
        if retrained:
            with suppress(HeadscopeError):
                if wanted <= set(maps(other).paradigms):
                    return other
    return None
