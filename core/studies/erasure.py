"""An erasure study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from ..data import nli
from ..erasure import downstream as scoring
from ..erasure.conclusion import in_words
from ..erasure.erasers import ERASERS, Directions, usual
from ..errors import HeadscopeError
from .settings import ErasureSettings
from .study import Study, derived
from .tables import directions_file

_ANSWERS = ("items.parquet", "predictions.parquet")


@dataclass(frozen=True)
class ErasureStudy(Study):
    @property
    def settings(self) -> ErasureSettings:
        return cast(ErasureSettings, super().settings)

    def fitted(self) -> list[int]:
        """The layers that have their probes and erasers."""
        return sorted(map(int, self.finished("probes", "layer")))

    def directions(self, layer: int) -> Directions:
        if not (entry := self.store.entry(directions_file(layer))):
            raise HeadscopeError(
                f"The study {self.name!r} has no erasers for layer {layer} ({directions_file(layer)}).",
                f"It has probed these layers: {', '.join(map(str, self.fitted())) or 'none yet'}.",
            )
        return self._directions(layer, entry.sha256)

    @derived(kept=96)
    def _directions(self, layer: int, checksum: str) -> Directions:
        return Directions(**self.store.arrays(directions_file(layer)))

    def probes(self) -> pd.DataFrame:
        """Each classifier's held-out accuracy. Its `iteration` is the number of directions removed before it."""
        return self.table("probes").sort_values(["layer", "iteration"], ignore_index=True)

    def recovery(self) -> pd.DataFrame:
        rows = self.table("recovery").sort_values("layer", kind="stable", ignore_index=True)
        return rows.assign(position=self.table("nouns")["position_accuracy"].item())

    @derived(*_ANSWERS, kept=2)
    def answers(self) -> pd.DataFrame:
        """A row for each pair under each edit."""
        kinds = {"task": pd.CategoricalDtype(list(nli.TASKS)), "eraser": pd.CategoricalDtype(list(ERASERS))}
        items = self.table("items").astype({"task": kinds["task"], "subcase": "category"})
        return scoring.mark(self.table("predictions").astype(kinds).merge(items, on=["task", "row"]))

    def downstream(self) -> pd.DataFrame:
        """With accuracy on the entailed and the other pairs apart."""
        keys, marked = ["eraser", "layer", "task"], self.answers()
        apart = scoring.accuracy(marked, ["label"]).pivot(index=keys, columns="label", values=["baseline", "accuracy"])
        names = [f"{label.replace('-', '_')}_{measure}" for measure, label in apart.columns.to_numpy()]
        return scoring.accuracy(marked).join(apart.set_axis(names, axis=1), on=keys)

    def subcases(self) -> pd.DataFrame:
        return scoring.accuracy(self.answers().query("task != 'mnli'"), ["subcase"])

    def compared(self, task: str, erasers: Sequence[str], by: Sequence[str] = ()) -> pd.DataFrame:
        """Some erasers' accuracy on the same pairs of one task."""
        return self._compared(task, tuple(erasers), tuple(by)).copy()

    @derived(*_ANSWERS, kept=64)
    def _compared(self, task: str, erasers: tuple[str, ...], by: tuple[str, ...]) -> pd.DataFrame:
        marked = self.answers()
        chosen = marked[marked["task"].eq(task) & marked["eraser"].isin(erasers)]
        return scoring.accuracy(scoring.on_same_pairs(chosen), by)

    @derived(*_ANSWERS)
    def scored(self) -> dict[str, list[str]]:
        """The tasks that have results so far, each with its erasers."""
        if not self.has("items"):
            return {}
        found = self.answers()[["task", "eraser"]].drop_duplicates().sort_values("eraser")
        tasks = [task for task in nli.TELLING if task in set(found["task"])]
        return {task: found["eraser"][found["task"] == task].tolist() for task in tasks}

    def conclusion(self) -> str:
        """From the paper's eraser and its main controls, or from whichever erasers the study has."""
        return in_words(pd.concat([self.compared(task, usual(names)) for task, names in self.scored().items()]))

    def under(self, task: str, eraser: str, layer: int) -> pd.DataFrame:
        marked = self.answers()
        return marked[marked["task"].eq(task) & marked["eraser"].eq(eraser) & marked["layer"].eq(layer)]

    def flips(self) -> pd.DataFrame:
        return flipped(self.answers()).reset_index(drop=True)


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
