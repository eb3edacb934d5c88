"""Reading a study. Nothing here loads a model."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from ..analysis import pruning
from ..analysis.maps import Maps
from ..data.suites import Suite, open_suite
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


def suite_of(study: Study, name: str | None = None) -> Suite:
    """The named suite, or the study's own, which must hold the sentences that the study was made from."""
    suite = open_suite(name or study.settings.suite)
    if suite.name == study.settings.suite and suite.hash != study.settings.suite_hash:
        raise HeadscopeError(f"The suite {suite.name} has changed since the study {study.name!r} was made from it.")
    return suite


def _with_phenomena(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    table.insert(1, "phenomenon", table["paradigm"].map(study.settings.paradigms))
    return table


def values(study: Study) -> pd.DataFrame:
    return _with_phenomena(study, study.table("values")[["paradigm", "layer", "head", "value", "se", "sampling_se"]])


def accuracy(study: Study) -> pd.DataFrame:
    """On the development pairs: as true minimal pairs, and with the paper's permuted pairing."""
    items = study.table("items")
    marks = items.assign(right=items["margin"] > 0, permuted=items["permuted_margin"] > 0)
    table = marks.groupby("paradigm", sort=False, as_index=False).agg(
        accuracy=("right", "mean"),
        permuted_accuracy=("permuted", "mean"),
        right=("right", "sum"),
        pairs=("right", "size"),
        ties=("tie", "sum"),
    )
    table["at_chance"] = pruning.at_chance(table["right"].to_numpy(), table["pairs"].to_numpy())
    return _with_phenomena(study, table)


def diagnostics(study: Study) -> pd.DataFrame:
    return _with_phenomena(study, study.table("diagnostics"))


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
    """Each development pair's margin. The sentences come from the suite, as a study holds none."""
    table, suite = study.table("items"), suite_of(study)
    for place, side in enumerate(("good", "bad"), start=1):
        rows = zip(table["paradigm"], table["row"], strict=True)
        table.insert(place, side, [getattr(suite.paradigm(name), side)[row] for name, row in rows])
    return table[["paradigm", "good", "bad", "margin"]]


def browsable() -> dict[str, Study]:
    """The studies that have a map to show. A damaged one does not hide the others."""
    found = {}
    for name, study in all_studies().items():
        try:
            if study.manifest.kind == "heads" and study.has("values"):
                found[name] = study
        except HeadscopeError:
            continue
    return found


def sibling(study: Study, paradigms: Iterable[str] | None = None) -> Study | None:
    """A study that differs only in its classifier's training seed, and has maps of these paradigms (default: all)."""
    own = study.settings
    wanted = set(maps(study).paradigms if paradigms is None else paradigms)
    for other in browsable().values():
        differences = set(own.differences(other.settings)) - {"seed", "paradigms", "model", "adapter_from"}
        same_recipe = own.training | {"seed": other.settings.training["seed"]} == other.settings.training
        if differences == {"training"} and same_recipe and wanted <= other.finished("values"):
            return other
    return None
