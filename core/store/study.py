"""A study's folder: a manifest, Parquet tables, safetensors and a PEFT adapter."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from .. import paths
from ..arrays import Floats
from ..errors import HeadscopeError, unknown
from ..heads import Grid
from .files import write_atomically
from .manifest import ErasureSettings, Manifest, Settings

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "manifest.json"
_NAME = re.compile(r"\w[\w.-]{0,63}(?<!\.)")


@dataclass(frozen=True)
class Study:
    """A view of a folder. It keeps nothing, so it always shows what a running job has written so far."""

    folder: Path

    @property
    def name(self) -> str:
        """A later release may bundle a study under a name that the user has taken. Theirs then gets this ending."""
        name = self.folder.name
        hidden = self.folder.parent == paths.home() / "studies" and (paths.BUNDLED / name / MANIFEST).is_file()
        return name + "~own" * hidden

    @property
    def adapter(self) -> Path:
        return self.folder / "adapter"

    @property
    def bundled(self) -> bool:
        return self.folder.parent == paths.BUNDLED

    @property
    def exists(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    @property
    def manifest(self) -> Manifest:
        try:
            return _manifest(self.folder / MANIFEST, self.version(MANIFEST))
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise self.damaged(MANIFEST) from error

    @property
    def settings(self) -> Settings:
        """Of a study of head values."""
        if not isinstance(settings := self.manifest.settings, Settings):
            raise HeadscopeError(f"The study {self.name!r} is of erasure, and this needs one of head values.")
        return settings

    @property
    def erasure(self) -> ErasureSettings:
        if not isinstance(settings := self.manifest.settings, ErasureSettings):
            raise HeadscopeError(f"The study {self.name!r} is of head values, and this needs one of erasure.")
        return settings

    @property
    def grid(self) -> Grid:
        return Grid(self.settings.layers, self.settings.heads)

    @property
    def status(self) -> str:
        if self.manifest.complete:
            return "complete"
        if not (self.folder / ".lock").exists():  # Asking must not write one, least of all into the package.
            return "partial"
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                return "partial"
        except Timeout:
            return "running"
        except OSError:  # Nothing can be running in a read-only folder.
            return "partial"

    def version(self, file: str) -> tuple[int, int, int] | None:
        """Changes whenever the file is replaced; None if there is none."""
        try:
            stat = (self.folder / file).stat()
        except FileNotFoundError:
            return None
        return stat.st_ino, stat.st_mtime_ns, stat.st_size

    def damaged(self, file: str) -> HeadscopeError:
        return HeadscopeError(
            f"The study {self.name!r} is damaged: {self.folder / file} cannot be read. "
            "Restore that file from a copy, or remove the study's folder and make it again."
        )

    def has(self, table: str) -> bool:
        return self.version(f"{table}.parquet") is not None

    def table(self, table: str) -> pd.DataFrame:
        file = f"{table}.parquet"
        if not self.has(table):
            flag = " with --cross-pruning" * (table == "cross-pruning")
            cure = "Choose another study" if self.bundled else f"Run the command that made it again{flag}"
            raise HeadscopeError(f"The study {self.name!r} has no {table} table. {cure}.")
        try:
            return _table(self.folder / file, self.version(file)).copy()
        except (OSError, ValueError) as error:
            raise self.damaged(file) from error

    def arrays(self, file: str) -> dict[str, Floats]:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            return load_file(self.folder / file)
        except SafetensorError as error:
            raise self.damaged(file) from error

    def finished(self, table: str, column: str = "paradigm") -> set[Any]:
        """The paradigms, or whatever else its units are, that a table has rows for."""
        return set(self.table(table)[column].unique()) if self.has(table) else set()

    def put(
        self, table: str, rows: pd.DataFrame, key: Sequence[str] = ("paradigm",), order: Sequence[str] = ()
    ) -> None:
        """Add rows in place of any with the same `key`. `order` sorts paradigms, whatever order they finish in."""
        import pandas as pd

        if self.has(table):
            stored = self.table(table)
            old, new = (pd.MultiIndex.from_frame(each[list(key)]) for each in (stored, rows))
            rows = pd.concat([stored[~old.isin(new)], rows], ignore_index=True)
        if order:
            places = {name: place for place, name in enumerate(order)}
            rows = rows.sort_values("paradigm", key=lambda names: names.map(places), kind="stable")
        self.write(f"{table}.parquet", rows.to_parquet(index=False, compression="zstd"))

    def write(self, file: str, content: bytes) -> None:
        write_atomically(self.folder / file, content)

    def save(self, manifest: Manifest) -> None:
        self.write(MANIFEST, manifest.to_json())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the study's only writer. The system frees the lock when its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            # The short wait outlasts a reader that is only asking for the status.
            held = FileLock(self.folder / ".lock").acquire(timeout=1)
        except Timeout as error:
            raise HeadscopeError(f"The study {self.name!r} is being computed by another process.") from error
        with held:
            yield


@lru_cache(maxsize=256)
def _manifest(path: Path, version: object) -> Manifest:
    return Manifest.from_json(path.read_bytes())


def _table(path: Path, version: object) -> pd.DataFrame:
    """Only a file's latest version is kept, or a long run would fill the memory with older ones."""
    slot = _slot(path)
    if (kept := slot[0]) is None or kept[0] != version:
        kept = slot[0] = version, _read(path)
    return kept[1]


@lru_cache(maxsize=64)
def _slot(path: Path) -> list[tuple[object, pd.DataFrame] | None]:
    return [None]


def _read(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    frame: pd.DataFrame = pq.ParquetFile(path).read(use_threads=False).to_pandas()
    return frame


def all_studies() -> dict[str, Study]:
    """The bundled studies, then the user's."""
    roots = paths.BUNDLED, paths.home() / "studies"
    found = (Study(manifest.parent) for root in roots for manifest in sorted(root.glob(f"*/{MANIFEST}")))
    return {study.name: study for study in found}


def open_study(study: str | Study) -> Study:
    """A study by its name."""
    if isinstance(study, Study):
        return study
    studies = all_studies()
    if study not in studies:
        raise unknown("study", study, studies)
    return studies[study]


def study_named(name: str) -> Study:
    """The study of this name, or the place for a new one. Case is ignored, as some file systems ignore it."""
    if not _NAME.fullmatch(name):
        raise HeadscopeError(
            f"{name!r} cannot name a study. Use up to 64 letters, digits, hyphens, dots and underscores, "
            "starting with a letter or a digit."
        )
    same = (study for other, study in all_studies().items() if other.casefold() == name.casefold())
    return next(same, Study(paths.home() / "studies" / name))
