"""Make or resume a study of head values."""

import platform
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from typing import TypeVar

import pandas as pd
from safetensors.numpy import save
from tqdm import tqdm

from ..analysis import scaling
from ..errors import HeadscopeError
from ..models import hardware
from ..models.checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from ..models.classifier import Classifier
from ..models.recipe import Recipe
from ..store.manifest import Manifest
from ..store.study import Study, open_study
from . import results, units
from .lab import MEANS, checkpoint_of, has_adapter

CHECKPOINT = "checkpoint.safetensors"
STEPS_PER_CHECKPOINT = 50
ITEMS_FOR_MEANS = 500
FEWEST_FOR_UMAP = 20
LIBRARIES = ("headscope", "torch", "transformers", "peft", "numpy", "umap-learn")

T = TypeVar("T")


def run(study: Study, manifest: Manifest, *, progress: bool = True) -> Study:
    """Do whatever of the planned study is not yet in its folder."""
    if study.exists and is_done(study, manifest):
        return study
    job = Job(study, manifest, progress)
    with study.locked():
        if not study.exists:
            study.save(manifest)
        if not is_done(study, manifest):
            cross_pruning = manifest.cross_pruning or study.manifest.cross_pruning
            study.save(replace(study.manifest, cross_pruning=cross_pruning, complete=False))
            job.finish()
    return study


def is_done(study: Study, wanted: Manifest) -> bool:
    if differences := study.settings.differences(wanted.settings):
        raise HeadscopeError(
            f"The name {study.name!r} is taken by a study with other settings ({', '.join(differences)}). "
            "Choose another name; nothing was changed."
        )
    tables = ["values", "words", "curves"] + ["cross-pruning"] * wanted.cross_pruning
    tables += ["umap"] * (len(wanted.settings.paradigms) >= FEWEST_FOR_UMAP)
    return study.manifest.complete and all(map(study.has, tables)) and bool(study.version(MEANS))


class Job:
    def __init__(self, study: Study, manifest: Manifest, progress: bool) -> None:
        self.study, self.settings, self.progress = study, manifest.settings, progress
        self.hardware = hardware.detect()

    @cached_property
    def judge(self) -> Classifier:
        return Classifier(checkpoint_of(self.study), self.study.adapter, self.hardware)

    def finish(self) -> None:
        self.adapter()
        self.stage(units.VALUES)
        self.summaries()
        self.stage(units.CURVES)
        if self.study.manifest.cross_pruning:
            self.stage(units.CROSS_PRUNING)
        self.study.save(replace(self.study.manifest, complete=True))

    def adapter(self) -> None:
        if not has_adapter(self.study):
            if self.settings.adapter_from:
                donor = open_study(self.settings.adapter_from).adapter
                files = {name: (donor / name).read_bytes() for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS)}
            else:
                files = self._train()
            for name, content in files.items():
                self.study.write(f"adapter/{name}", content)
        (self.study.folder / CHECKPOINT).unlink(missing_ok=True)

    def _train(self) -> dict[str, bytes]:
        from ..models.training import Trainer

        suite = results.suite_of(self.study)
        items = [item for name in suite.select() for item in suite.paradigm(name).items("training", permuted=True)]
        trainer = Trainer(
            checkpoint_of(self.study),
            self.hardware,
            [item.shown for item in items],
            [int(not item.good_first) for item in items],
            Recipe(**self.settings.training["recipe"]),
            self.settings.training["seed"],
        )
        if self.study.version(CHECKPOINT):
            trainer.restore((self.study.folder / CHECKPOINT).read_bytes())
        with self._bar(None, "Training the classifier", "step", trainer.step, trainer.steps) as bar:
            while trainer.step < trainer.steps:
                with self._timed("training"):
                    accuracies = []
                    for _ in range(min(STEPS_PER_CHECKPOINT, trainer.steps - trainer.step)):
                        accuracies.append(trainer.advance())
                        bar.update()
                    bar.set_postfix_str(f"accuracy {sum(accuracies) / len(accuracies):.2f}")
                    self.study.write(CHECKPOINT, trainer.snapshot())
        return trainer.adapter()

    def stage(self, stage: units.Stage) -> None:
        suite, done = results.suite_of(self.study), self.study.finished(stage.table)
        pending = [name for name in self.settings.paradigms if name not in done]
        for name in self._bar(pending, stage.title, "paradigm", len(done), len(self.settings.paradigms)):
            judge = self.judge
            with self._timed(stage.table):
                for table, rows in stage.unit(self.study, judge, suite.paradigm(name)).items():
                    rows.insert(0, "paradigm", name)
                    self.study.put(table, rows)

    def summaries(self) -> None:
        """What is computed once for the whole study: heads' mean outputs, the words control, and the 2-D maps."""
        study, suite = self.study, results.suite_of(self.study)
        paradigms = [suite.paradigm(name) for name in self.settings.paradigms]
        names = pd.DataFrame({"paradigm": list(self.settings.paradigms)})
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
            for name in self._bar(scaling.SCALINGS, "UMAP", "map", 0, len(scaling.SCALINGS)):
                x, y = scaling.umap_plane(scaling.scale(results.maps(study).values, name)).T
                planes.append(names.assign(scaling=name, x=x, y=y))
            study.put("umap", pd.concat(planes))

    def _bar(self, work: Iterable[T] | None, title: str, unit: str, done: int, total: int) -> "tqdm[T]":
        return tqdm(work, title, total, unit=unit, initial=done, disable=not self.progress or done == total)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        """Record in the manifest how long some work took, and what it ran on."""
        start = time.perf_counter()
        yield
        manifest = self.study.manifest
        seconds = round(manifest.seconds.get(stage, 0) + time.perf_counter() - start, 1)
        self.study.save(
            replace(
                manifest,
                seconds=manifest.seconds | {stage: seconds},
                hardware=sorted({*manifest.hardware, self.hardware.describe()}),
                libraries={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
            )
        )
