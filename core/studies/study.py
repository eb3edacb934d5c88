"""What every study has: a name, a folder, settings and a status."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Concatenate

lazy import pandas as pd

from ..errors import Cure, HeadscopeError, unknown
from ..models.spec import ModelSpec
from ..store.folder import DamagedError, Folder
from ..store.manifest import MANIFEST, Manifest
from . import tables
from .settings import KINDS, Settings
from .tables import Table

SHARED = ".shared"


class Status(StrEnum):
    COMPLETE = "complete"
    RUNNING = "running"
    PARTIAL = "partial"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Study:
    """A view of a folder, which need not exist yet. `HeadStudy` and `ErasureStudy` read its results."""

    name: str
    folder: Path
    bundled: bool = False

    @property
    def store(self) -> Folder:
        return Folder(self.folder)

    @property
    def exists(self) -> bool:
        return self.store.exists

    @property
    def manifest(self) -> Manifest:
        return self.store.manifest

    @property
    def kind(self) -> str:
        return self.manifest.kind

    @property
    def settings(self) -> Settings:
        manifest = self.manifest
        try:
            return KINDS[manifest.kind](**manifest.settings)
        except (KeyError, TypeError) as error:
            raise self.store.damaged(MANIFEST, "Restore that file from a backup.") from error

    @property
    def model(self) -> ModelSpec:
        own = self.settings
        return ModelSpec(own.model, own.weights_sha256, own.files_sha256, self.manifest.commit, own.revision)

    @property
    def is_shared(self) -> bool:
        """Whether visitors may see it."""
        return self.bundled or (self.folder / SHARED).exists()

    @property
    def has_results(self) -> bool:
        return self.exists and self.has("values" if self.kind == "heads" else "probes")

    @property
    def status(self) -> Status:
        """It follows from the files: a study is complete when all that it needs is there, whole."""
        try:
            if not self.store.faults() and set(self.unfinished()) <= set(self.manifest.excused):
                return Status.COMPLETE
        except HeadscopeError:
            return Status.UNREADABLE
        return Status.RUNNING if self.store.is_locked else Status.PARTIAL

    def unfinished(self) -> list[str]:
        """The files that are damaged, missing or short of some units."""
        found = []
        for file, units in tables.needed(self.kind, self.settings, self.manifest.optional).items():
            try:
                entry = self.store.entry(file)
            except DamagedError:
                entry = None
            if entry is None or entry.units < units:
                found.append(file)
        return found

    def registered(self, table: str) -> Table:
        known = {each.name: each for each in tables.TABLES[self.kind]}
        if table not in known:
            raise unknown(f"table in the study {self.name!r}", table, known)
        return known[table]

    def has(self, table: str) -> bool:
        return self.store.has(f"{table}.parquet")

    def table(self, table: str) -> pd.DataFrame:
        """A stored table as it is."""
        registered = self.registered(table)
        if not self.has(table):
            raise self._lacks(registered)
        return self.store.table(registered.file)

    def finished(self, table: str, column: str = "paradigm") -> set[Any]:
        """The paradigms, or whatever else its units are, that a table has rows for."""
        return set(self.table(table)[column].unique()) if self.has(table) else set()

    def _lacks(self, table: Table) -> HeadscopeError:
        cause = f"The study {self.name!r} has no {table.name} table ({table.file})."
        if table.name == "cross-pruning" and table.name not in self.manifest.optional:
            command = f"Run `headscope cross-prune {self.name}`, or repeat its command with --cross-pruning."
            return HeadscopeError(cause, Cure(command, "The Clusters page offers to compute it."))
        if table.file not in self.unfinished():
            return HeadscopeError(cause, "Studies of this kind do not have one.")
        if self.bundled:
            return HeadscopeError(cause, Cure(f"`headscope rebuild {self.name}` computes it.", "Choose another study."))
        page = "Wait for it, or press Resume on the Studies page."
        return HeadscopeError(cause, Cure(f"Wait for it, or run `headscope resume {self.name}`.", page))


def derived[S: Study, **P, T](
    *files: str, kept: int = 16
) -> Callable[[Callable[Concatenate[S, P], T]], Callable[Concatenate[S, P], T]]:
    """Keep what a method gives for as long as these files stay the same. Callers share it, and must not change it."""

    def decorate(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
        @lru_cache(maxsize=kept)
        def remembered(study: S, checksums: Hashable, *args: Any, **kwargs: Any) -> T:
            return method(study, *args, **kwargs)

        @wraps(method)
        def read(study: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
            cached: Callable[..., T] = remembered
            return cached(study, tuple(map(study.store.entry, files)), *args, **kwargs)

        return read

    return decorate
