"""Make or resume a study of head values."""

from collections.abc import Iterator
from functools import cached_property

import pandas as pd
from safetensors.numpy import save

from ..analysis import scaling
from ..data.suites import OwnSuite, Suite
from ..data.task import Paradigm
from ..models.checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from ..models.judge import Judge
from ..models.recipe import Recipe
from ..progress import Progress, bar
from ..store.manifest import Manifest
from ..store.study import Study, open_study
from . import results, units
from .lab import MEANS, checkpoint_of, has_adapter, load_judge
from .work import Work

CHECKPOINT = "checkpoint.safetensors"
STEPS_PER_CHECKPOINT = 50
ITEMS_FOR_MEANS = 500
FEWEST_FOR_UMAP = 20


class Attributing(Work):
    libraries = ("peft", "umap-learn")

    def __init__(
        self,
        study: Study,
        manifest: Manifest,
        progress: Progress,
        suite: Suite | None = None,
        scheduler: str | None = None,
    ) -> None:
        """A new study of the user's own pairs needs its `suite`. After that it has a copy."""
        super().__init__(study, manifest, progress)
        self.suite, self.scheduler = suite, scheduler

    @cached_property
    def judge(self) -> Judge:
        return load_judge(self.study, checkpoint_of(self.study, self.progress), self.hardware)

    def begin(self) -> None:
        self._keep_suite()
        super().begin()

    def run(self, *, rebuilding: bool = False) -> Study:
        if self.scheduler:
            from .cluster import check

            check(self.scheduler)
        resumed, study = self.study.exists, super().run(rebuilding=rebuilding)
        if resumed and isinstance(self.suite, OwnSuite) and not self._has_copy(self.suite):
            # The pairs are the same, but the user may have corrected their other columns.
            with study.locked():
                self._keep_suite()
        return study

    def _has_copy(self, suite: OwnSuite) -> bool:
        return self.study.has("pairs") and self.study.table("pairs").equals(suite.table)

    def _keep_suite(self) -> None:
        if isinstance(self.suite, OwnSuite):
            self.study.write("pairs.parquet", self.suite.table.to_parquet(index=False, compression="zstd"))
        elif self.suite:
            (self.study.folder / "pairs.parquet").unlink(missing_ok=True)

    def has_every_part(self) -> bool:
        tables = ["values", "words", "curves"] + ["cross-pruning"] * self.wanted.cross_pruning
        tables += ["umap"] * (len(self.study.settings.paradigms) >= FEWEST_FOR_UMAP)
        return all(map(self.study.has, tables)) and bool(self.study.version(MEANS))

    def compute(self) -> None:
        self.adapter()
        self.stage(units.VALUES)
        self.summaries()
        self.stage(units.CURVES)
        if self.study.manifest.cross_pruning:
            self.stage(units.CROSS_PRUNING)

    def adapter(self) -> None:
        settings = self.study.settings
        if settings.training and not has_adapter(self.study):
            if settings.adapter_from:
                donor = open_study(settings.adapter_from).adapter
                files = {name: (donor / name).read_bytes() for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS)}
            else:
                files = self._train(Recipe(**settings.training["recipe"]), settings.training["seed"])
            for name, content in files.items():
                self.study.write(f"adapter/{name}", content)
        (self.study.folder / CHECKPOINT).unlink(missing_ok=True)

    def _train(self, recipe: Recipe, seed: int) -> dict[str, bytes]:
        from ..models.training import Trainer

        suite = results.suite_of(self.study)
        items = [item for name in suite.select() for item in suite.paradigm(name).items("training", permuted=True)]
        pairs, labels = [item.shown for item in items], [int(not item.good_first) for item in items]
        trainer = Trainer(checkpoint_of(self.study, self.progress), self.hardware, pairs, labels, recipe, seed)
        if self.study.version(CHECKPOINT):
            trainer.restore((self.study.folder / CHECKPOINT).read_bytes())
        with bar(self.progress, "Training the classifier", "step", trainer.step, trainer.steps) as shown:
            while trainer.step < trainer.steps:
                with self.timed("training"):
                    accuracies = []
                    for _ in range(min(STEPS_PER_CHECKPOINT, trainer.steps - trainer.step)):
                        accuracies.append(trainer.advance())
                        shown.update()
                    shown.set_postfix_str(f"accuracy {sum(accuracies) / len(accuracies):.2f}")
                    self.study.write(CHECKPOINT, trainer.snapshot())
        return trainer.adapter()

    def stage(self, stage: units.Stage) -> None:
        study, done = self.study, self.study.finished(stage.table)
        suite, names = results.suite_of(study), study.settings.paradigms
        if not (pending := [suite.paradigm(name) for name in names if name not in done]):
            return
        if self.scheduler:
            from .cluster import distribute

            finished = distribute(self.scheduler, study, stage, pending)
        else:
            finished = self._here(stage, pending)
        with bar(self.progress, stage.title, "paradigm", len(done), len(names)) as shown:
            for unit in finished:
                for table, rows in unit.tables.items():
                    rows.insert(0, "paradigm", unit.paradigm)
                    study.put(table, rows, order=list(names))
                self.record(stage.table, unit.seconds, unit.machine)
                shown.update()

    def _here(self, stage: units.Stage, paradigms: list[Paradigm]) -> Iterator[units.Done]:
        return (stage.run(self.study, self.judge, paradigm) for paradigm in paradigms)

    def summaries(self) -> None:
        """What is computed once for the whole study: heads' mean outputs, the words control, and the 2-D maps."""
        study, suite = self.study, results.suite_of(self.study)
        paradigms = [suite.paradigm(name) for name in study.settings.paradigms]
        names = pd.DataFrame({"paradigm": list(study.settings.paradigms)})
        pairs = [paradigm.items("attribution") for paradigm in paradigms]
        if not study.version(MEANS):
            each = -(-ITEMS_FOR_MEANS // (2 * len(pairs))) * 2
            means = self.judge.mean_outputs([item for items in pairs for item in items[:each]])
            study.write(MEANS, save({"means": means}))
        if not study.has("words"):
            points = scaling.word_points([([i.good for i in items], [i.bad for i in items]) for items in pairs])
            study.put("words", names.assign(point=list(points.astype("float32"))))
        if len(paradigms) >= FEWEST_FOR_UMAP and not study.has("umap"):
            planes = []
            with bar(self.progress, "UMAP", "map", 0, len(scaling.SCALINGS)) as shown:
                for name in scaling.SCALINGS:
                    x, y = scaling.umap_plane(scaling.scale(results.maps(study).values, name)).T
                    planes.append(names.assign(scaling=name, x=x, y=y))
                    shown.update()
            study.put("umap", pd.concat(planes))
