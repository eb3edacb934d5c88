"""What making any study involves: its lock, its settings, its model, and a record of the time taken."""

import platform
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version

from ..errors import HeadscopeError
from ..models import hardware
from ..progress import Progress
from ..store import archive, library
from ..store.manifest import Manifest
from ..store.study import Study


class Work(ABC):
    libraries: tuple[str, ...]
    """Those that the numbers depend on, besides the ones that all studies use."""

    def __init__(self, study: Study, manifest: Manifest, progress: Progress) -> None:
        self.study, self.wanted, self.progress = study, manifest, progress
        self.hardware = hardware.detect()

    @abstractmethod
    def has_every_part(self) -> bool: ...

    @abstractmethod
    def compute(self) -> None:
        """Do whatever is not yet in the study's folder."""

    def begin(self) -> None:
        self.study.save(self.wanted)

    def is_done(self) -> bool:
        if differences := self.study.manifest.settings.differences(self.wanted.settings):
            raise HeadscopeError(
                f"The name {self.study.name!r} is taken by a study with other settings ({', '.join(differences)}). "
                "Choose another name; nothing was changed."
            )
        return self.study.manifest.complete and self.has_every_part()

    def run(self, *, rebuilding: bool = False) -> Study:
        study = self.study
        if study.exists and archive.has_work(study) and self.is_done():
            return study
        if study.bundled and not rebuilding:
            raise HeadscopeError(f"The study {study.name!r} is bundled, and cannot be changed. Choose another name.")
        with study.locked():
            if not study.exists:
                library.require_no_remains(study)
            # An attempt that failed before its first result does not keep the name.
            if not archive.has_work(study):
                self.begin()
            if not self.is_done():
                cross_pruning = self.wanted.cross_pruning or study.manifest.cross_pruning
                study.save(replace(study.manifest, cross_pruning=cross_pruning, complete=False))
                self.compute()
                study.save(replace(study.manifest, complete=True))
        return study

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.record(stage, time.perf_counter() - start, self.hardware.describe())

    def record(self, stage: str, seconds: float, machine: str) -> None:
        """Note in the manifest how long some work took, and what it ran on."""
        manifest, names = self.study.manifest, ("headscope", "torch", "transformers", "numpy", *self.libraries)
        self.study.save(
            replace(
                manifest,
                seconds=manifest.seconds | {stage: round(manifest.seconds.get(stage, 0) + seconds, 1)},
                hardware=sorted({*manifest.hardware, machine}),
                libraries={"python": platform.python_version()} | {name: version(name) for name in names},
            )
        )
