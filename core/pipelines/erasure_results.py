"""Reading an erasure study. Nothing here loads a model."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from ..data import nli
from ..erasure import downstream as scoring
from ..erasure.conclusion import in_words
from ..erasure.erasers import ERASERS, Directions, usual
from ..errors import HeadscopeError
from ..store.study import Study


def directions_file(layer: int) -> str:
    return f"erasers/{layer}.safetensors"


def fitted(study: Study) -> list[int]:
    _ = study.erasure
    return sorted(map(int, study.finished("probes", "layer")))


def directions(study: Study, layer: int) -> Directions:
    if not (version := study.version(directions_file(layer))):
        raise HeadscopeError(
            f"The study {study.name!r} has no erasers for layer {layer}. "
            f"It has these layers: {', '.join(map(str, fitted(study))) or 'none yet'}."
        )
    return _directions(study, layer, version)


@lru_cache(maxsize=96)
def _directions(study: Study, layer: int, version: object) -> Directions:
    try:
        return Directions(**study.arrays(directions_file(layer)))
    except TypeError as error:
        raise study.damaged(directions_file(layer)) from error


def probes(study: Study) -> pd.DataFrame:
    """Each classifier's held-out accuracy. Its `iteration` is the number of directions removed before it."""
    return study.table("probes").sort_values(["layer", "iteration"], ignore_index=True)


def recovery(study: Study) -> pd.DataFrame:
    position = study.table("nouns")["position_accuracy"].item()
    return study.table("recovery").sort_values("layer", kind="stable", ignore_index=True).assign(position=position)


def answers(study: Study) -> pd.DataFrame:
    """A row for each pair under each edit. Shared between callers, so not to be changed."""
    return _answers(study, study.version("items.parquet"))


@lru_cache(maxsize=2)
def _answers(study: Study, version: object) -> pd.DataFrame:
    kinds = {"task": pd.CategoricalDtype(list(nli.TASKS)), "eraser": pd.CategoricalDtype(list(ERASERS))}
    items = study.table("items").astype({"task": kinds["task"], "subcase": "category"})
    return scoring.mark(study.table("predictions").astype(kinds).merge(items, on=["task", "row"]))


def downstream(study: Study) -> pd.DataFrame:
    """With accuracy on the entailed and the other pairs apart."""
    keys, marked = ["eraser", "layer", "task"], answers(study)
    apart = scoring.accuracy(marked, ["label"]).pivot(index=keys, columns="label", values=["baseline", "accuracy"])
    apart = apart.set_axis(
        [f"{label.replace('-', '_')}_{measure}" for measure, label in apart.columns.to_numpy()], axis=1
    )
    return scoring.accuracy(marked).join(apart, on=keys)


def subcases(study: Study) -> pd.DataFrame:
    return scoring.accuracy(answers(study).query("task != 'mnli'"), ["subcase"])


def compared(study: Study, task: str, erasers: Sequence[str], by: Sequence[str] = ()) -> pd.DataFrame:
    """Some erasers' accuracy on the same pairs of one task."""
    return _compared(study, study.version("items.parquet"), task, tuple(erasers), tuple(by)).copy()


@lru_cache(maxsize=64)
def _compared(study: Study, version: object, task: str, erasers: tuple[str, ...], by: tuple[str, ...]) -> pd.DataFrame:
    marked = answers(study)
    return scoring.accuracy(scoring.on_same_pairs(marked[marked["task"].eq(task) & marked["eraser"].isin(erasers)]), by)


def scored(study: Study) -> dict[str, list[str]]:
    """The tasks that have results so far, each with its erasers."""
    return _scored(study, version) if (version := study.version("items.parquet")) else {}


@lru_cache(maxsize=8)
def _scored(study: Study, version: object) -> dict[str, list[str]]:
    found = answers(study)[["task", "eraser"]].drop_duplicates().sort_values("eraser")
    tasks = [task for task in nli.TELLING if task in set(found["task"])]
    return {task: found["eraser"][found["task"] == task].tolist() for task in tasks}


def conclusion(study: Study) -> str:
    """From the paper's eraser and its main controls, or from whichever erasers the study has."""
    return in_words(pd.concat([compared(study, task, usual(names)) for task, names in scored(study).items()]))


def under(study: Study, task: str, eraser: str, layer: int) -> pd.DataFrame:
    marked = answers(study)
    return marked[marked["task"].eq(task) & marked["eraser"].eq(eraser) & marked["layer"].eq(layer)]


def flipped(marked: pd.DataFrame) -> pd.DataFrame:
    """The answers that went from right to wrong or back, with their sentences, which come from the corpora."""
    rows = marked[marked["lost"] | marked["gained"]].astype({"task": str, "eraser": str, "subcase": str})
    for column in ("premise", "hypothesis"):
        rows[column] = ""
        for task in rows["task"].unique():
            own = rows["task"] == task
            rows.loc[own, column] = rows["row"][own].map(nli.pairs(task)[column])
    named = {column: np.take(nli.LABELS, rows[column]) for column in ("gold", "baseline", "prediction")}
    columns = ["eraser", "layer", "task", "premise", "hypothesis", *named, "lost", "passive", "swapped", "subcase"]
    return rows.assign(**named)[columns].sort_values([*columns[:3], "lost"], ascending=[True, True, True, False])


def flips(study: Study) -> pd.DataFrame:
    return flipped(answers(study)).reset_index(drop=True)
