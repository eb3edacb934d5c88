"""What making any study involves: its lock, its settings, mending it, and a record of the time taken."""

import platform
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version

import pandas as pd

from ..errors import Cure, HeadscopeError
from ..live.lab import Lab
from ..progress import Progress, note
from ..store.manifest import Manifest
from ..studies.settings import KINDS
from ..studies.study import Status, Study
from ..studies.tables import IRREPLACEABLE
from . import names

_BACKUP = "It cannot be computed again. Copy it back from a backup, or import an exported copy. Nothing was deleted."


class Work[S: Study](ABC):
    libraries: tuple[str, ...]
    """Those that the numbers depend on, besides the ones that all studies use."""

    def __init__(self, study: S, wanted: Manifest, progress: Progress) -> None:
        self.study, self.store, self.wanted, self.progress = study, study.store, wanted, progress
        self.lab = Lab(progress=progress)

    @abstractmethod
    def compute(self) -> None:
        """Do whatever is not yet in the study's folder."""

    def keep_inputs(self) -> None:  # noqa: B027 (an erasure study has none)
        """Store whatever the study was given, and could not get again."""

    def run(self) -> S:
        study = self.study
        if study.bundled:
            if study.status is Status.COMPLETE and self.wanted == study.manifest:
                return study
            raise HeadscopeError(f"The study {study.name!r} is bundled, and cannot be changed.", "Choose another name.")
        with self.store.locked():
            if not study.exists:
                names.require_no_remains(study)
            if names.has_work(study):
                self._require_same_settings()
            else:  # An attempt that failed before its first result does not keep the name.
                self._begin()
            self.keep_inputs()
            self._mend()
            optional = sorted({*study.manifest.optional, *self.wanted.optional})
            if optional != study.manifest.optional:
                self.store.save(replace(study.manifest, optional=optional))
            if study.unfinished():
                self._pin_model()
                self.compute()
        return study

    def _begin(self) -> None:
        if self.study.exists and self.study.manifest.settings != self.wanted.settings:
            self.store.remove(*self.study.manifest.files)
        self.store.create(replace(self.wanted, files=self.study.manifest.files if self.study.exists else {}))

    def _require_same_settings(self) -> None:
        if differences := self.study.settings.differences(KINDS[self.wanted.kind](**self.wanted.settings)):
            spelt = {
                "width": "game or width",
                "weights_sha256": "weights",
                "files_sha256": "configuration or tokenizer",
            }
            listed = ", ".join(spelt.get(name, name) for name in differences)
            raise HeadscopeError(
                f"The name {self.study.name!r} is taken by a study with other settings ({listed}).",
                Cure(
                    "Nothing was changed. Choose another name, or leave those options out to resume it.",
                    "Choose another name.",
                ),
            )

    def _mend(self) -> None:
        """Forget the damaged files, so that they are computed again."""
        faults = self.store.faults()
        if lost := [file for file in faults if file in IRREPLACEABLE]:
            raise self.store.damaged(lost[0], _BACKUP)
        if faults:
            note(f"These files are damaged or missing, and are computed again: {', '.join(faults)}.")
            self.forget(faults)

    def forget(self, files: Sequence[str]) -> None:
        # What an earlier release stored may be among them, and then no longer stands in for anything.
        self.store.save(replace(self.study.manifest, excused=[]))
        self.store.remove(*files)

    def _pin_model(self) -> None:
        """Version 0.1.0 did not record the configuration and the tokenizer. From here on they may not change."""
        if self.study.settings.files_sha256 is None:
            settings = replace(self.study.settings, files_sha256=self.lab.checkpoint(self.study.model).hash_files())
            self.store.save(replace(self.study.manifest, settings=asdict(settings)))

    def put(self, table: str, rows: pd.DataFrame, order: Sequence[str] = ()) -> None:
        registered = self.study.registered(table)
        if lacking := [name for name in registered.columns if name not in rows]:
            raise ValueError(f"The rows for the table {table} lack the columns {lacking}")
        self.store.put(registered.file, rows, registered.key, order)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.record(stage, time.perf_counter() - start, self.lab.last_used.describe())

    def record(self, stage: str, seconds: float, machine: str) -> None:
        """Note in the manifest how long some work took, and what it ran on."""
        manifest, used = self.study.manifest, ("headscope", "torch", "transformers", "numpy", *self.libraries)
        self.store.save(
            replace(
                manifest,
                seconds=manifest.seconds | {stage: round(manifest.seconds.get(stage, 0) + seconds, 1)},
                hardware=sorted({*manifest.hardware, machine}),
                libraries={"python": platform.python_version()} | {name: version(name) for name in used},
            )
        )
