"""Make, resume or mend a study of head values, by the registry of its tables."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import Any

from safetensors.numpy import save

from ..data.suites import OwnSuite, Suite
from ..models.recipe import Recipe
from ..progress import Progress, bar
from ..store.manifest import Manifest
from ..studies import tables
from ..studies.heads import HeadStudy
from ..studies.tables import ADAPTER, CHECKPOINT, MEANS, PAIRS, Stage, Table
from .units import Done, Unit
from .work import Work
lazy from ..models.training import Trainer
lazy from .dask import check, distribute

STEPS_PER_CHECKPOINT = 50


class Attributing(Work[HeadStudy]):
    libraries = ("peft", "umap-learn")

    def __init__(
        self,
        study: HeadStudy,
        wanted: Manifest,
        progress: Progress,
        *,
        suite: Suite | None = None,
        donor: HeadStudy | None = None,
        scheduler: str | None = None,
    ) -> None:
        """A new study needs the user's `suite`, and the `donor` of any adapter that it borrows. Then it has copies."""
        super().__init__(study, wanted, progress)
        self.suite, self.donor, self.scheduler = suite, donor, scheduler

    def keep_inputs(self) -> None:
        # The pairs are the study's own, but the user may have corrected their other columns.
        if isinstance(self.suite, OwnSuite) and not self._has_copy(self.suite):
            self.store.write(PAIRS, self.suite.table.to_parquet(index=False, compression="zstd"))
        if self.donor and not self.study.has_adapter:
            for file in ADAPTER:
                self.store.write(file, self.donor.store.read(file))

    def _has_copy(self, suite: OwnSuite) -> bool:
        return (
            self.store.has(PAIRS) and PAIRS not in self.store.faults() and self.store.table(PAIRS).equals(suite.table)
        )

    def compute(self) -> None:
        if self.scheduler:
            check(self.scheduler)
        self.adapter()
        if not self.store.has(MEANS):
            with self.timed("means"):
                self.store.write(MEANS, save(self.lab.measure_means(self.study)))
        self.maps()
        for table in self.unfinished(Stage.SUMMARY):
            self.summary(table)
        for table in self.unfinished(Stage.PRUNING):
            self.by_paradigm([table], table.name, table.title)

    def unfinished(self, stage: Stage) -> list[Table]:
        files = self.study.unfinished()
        return [table for table in tables.TABLES["heads"] if table.stage is stage and table.file in files]

    def adapter(self) -> None:
        if (training := self.study.settings.training) and not self.study.has_adapter:
            if self.study.settings.adapter_from:
                raise self.store.damaged(ADAPTER[-1], "Repeat the command that began the study, to copy it again.")
            for name, content in self._train(training["recipe"], training["seed"]).items():
                self.store.write(f"adapter/{name}", content)
        if self.store.has(CHECKPOINT):
            self.store.remove(CHECKPOINT)

    def _train(self, recipe: dict[str, Any], seed: int) -> dict[str, bytes]:
        suite, checkpoint = self.study.suite(), self.lab.checkpoint(self.study.model)
        items = [*suite.paradigm(name).items("training", permuted=True) for name in suite.select()]
        pairs, labels = [item.shown for item in items], [int(not item.good_first) for item in items]
        trainer = Trainer(checkpoint, self.lab.hardware, pairs, labels, Recipe(**recipe), seed)
        if self.store.has(CHECKPOINT):
            trainer.restore(self.store.read(CHECKPOINT))
        with bar(self.progress, "Training the classifier", "step", trainer.step, trainer.steps) as shown:
            while trainer.step < trainer.steps:
                with self.timed("training"):
                    accuracies = []
                    for _ in range(min(STEPS_PER_CHECKPOINT, trainer.steps - trainer.step)):
                        accuracies.append(trainer.advance())
                        shown.update()
                    shown.set_postfix_str(f"accuracy {sum(accuracies) / len(accuracies):.2f}")
                    self.store.write(CHECKPOINT, trainer.snapshot())
        return trainer.adapter()

    def maps(self) -> None:
        wanted = self.unfinished(Stage.MAP)
        # On other hardware a map comes out a little otherwise, and what was pruned by the old one would not match it.
        stale = [table.file for table in tables.TABLES["heads"] if table.follows_maps and self.store.has(table.file)]
        if stale and any(table.maker == self.study.registered("values").maker for table in wanted):
            self.forget(stale)
        self.by_paradigm(wanted, "values", "Head values")

    def summary(self, table: Table) -> None:
        with self.timed(table.name), bar(self.progress, table.title, "table", 0, 1) as shown:
            self.put(table.name, resolve_name(str(table.maker))(self.lab, self.study))
            shown.update()

    def by_paradigm(self, wanted: Sequence[Table], stage: str, title: str) -> None:
        suite, names = self.study.suite(), list(self.study.settings.paradigms)
        done, units = {table: self.study.finished(table.name) for table in wanted}, []
        for name in names:
            if makers := [table.maker for table in wanted if table.maker and name not in done[table]]:
                units.append(Unit(suite.paradigm(name), tuple(dict.fromkeys(makers))))
        with bar(self.progress, title, "paradigm", len(names) - len(units), len(names)) as shown:
            for unit in self._results(units):
                for table, rows in unit.tables.items():
                    rows.insert(0, "paradigm", unit.paradigm)
                    self.put(table, rows, names)
                self.record(stage, unit.seconds, unit.machine)
                shown.update()

    def _results(self, units: list[Unit]) -> Iterator[Done]:
        if self.scheduler and units:
            return distribute(self.scheduler, self.study, units)
        return (unit.run(self.lab, self.study) for unit in units)
