"""A folder of Parquet tables and safetensors, in which every file is checked against the manifest before it is read."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from filelock import FileLock, Timeout
lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from safetensors.numpy import load

from ..arrays import Floats
from ..errors import Cure, HeadscopeError
from . import format1
from .files import write_atomically
from .manifest import FORMAT, MANIFEST, Entry, Manifest, NewerFormatError

RESUME = Cure(
    "Restore that file from a backup, or run `headscope resume` on the study, which computes again what it can.",
    "Restore that file from a backup, or press Resume on the Studies page, which computes again what it can.",
)
_LARGEST_MANIFEST = 16 << 20
_TABLE_BYTES_KEPT = 256 << 20


class DamagedError(HeadscopeError):
    """A stored file is missing, or is not what was written."""


@dataclass(frozen=True)
class Folder:
    """It keeps nothing, so it always shows what a running job has written so far."""

    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / MANIFEST).is_file()

    @property
    def manifest(self) -> Manifest:
        return self._opened()[0]

    def _opened(self) -> tuple[Manifest, dict[str, str] | None]:
        """The manifest; and for format 1, the files that lie under other names."""
        if not self.path.is_dir():
            raise HeadscopeError(f"The study {self.path.name!r} is no longer there. It was renamed or deleted.")
        try:
            with (self.path / MANIFEST).open("rb") as file:
                content = file.read(_LARGEST_MANIFEST)
            if (current := _current(content)) is not None:
                return current, None
            return _converted(content, self.path, tuple(map(_version, sorted(self.path.rglob("[!.]*.*")))))
        except NewerFormatError as error:
            raise HeadscopeError(
                f"{self.path / MANIFEST} has format {error}, and this Headscope reads formats up to {FORMAT}.",
                "Upgrade Headscope.",
            ) from error
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise self.damaged(
                MANIFEST, "Restore that file from a backup. Without it the study cannot be read."
            ) from error

    def damaged(self, file: str, cure: str | Cure = RESUME) -> DamagedError:
        place = self.path / file if file == MANIFEST else self.location(file)
        fault = "is damaged: it is not the file that was stored" if place.exists() else "is missing"
        return DamagedError(f"{place} {fault}.", cure)

    def location(self, file: str) -> Path:
        return self.path / (self._opened()[1] or {}).get(file, file)

    def entry(self, file: str) -> Entry | None:
        """What is known of a file that is whole; None if it has not been made. A damaged one raises."""
        while True:
            manifest, old_names = self._opened()
            path = self.path / (old_names or {}).get(file, file)
            known = [entries[file] for entries in (manifest.files, manifest.pending) if file in entries]
            found = _hash(path, version) if known and (version := _version(path)) else None
            if whole := next((entry for entry in known if entry.sha256 == found), None):
                return whole
            if file not in manifest.files:
                return None
            # A running job may have replaced the file since the manifest was read.
            if self.manifest == manifest:
                raise self.damaged(file)

    def faults(self) -> list[str]:
        """The files that are damaged or missing."""
        found = []
        for file in self.manifest.files:
            try:
                self.entry(file)
            except DamagedError:
                found.append(file)
        return found

    def has(self, file: str) -> bool:
        """Whether the file was made, whatever has become of it since."""
        manifest = self.manifest
        return file in manifest.files or (file in manifest.pending and self.entry(file) is not None)

    def read(self, file: str) -> bytes:
        while entry := self.entry(file):
            content = self.location(file).read_bytes()
            if sha256(content).hexdigest() == entry.sha256:
                return content
            if self.entry(file) == entry:
                raise self.damaged(file)
        raise HeadscopeError(f"{self.path / file} is missing, or has not been made yet.", RESUME)

    def table(self, file: str) -> pd.DataFrame:
        entry = self.entry(file)
        return _table(self, file, entry and entry.sha256).copy()

    def arrays(self, file: str) -> dict[str, Floats]:
        return load(self.read(file))

    def annexes(self) -> list[Folder]:
        """Folders inside this one that have manifests of their own."""
        return [Folder(found.parent) for found in sorted(self.path.glob(f"*/**/{MANIFEST}"))]

    @property
    def is_locked(self) -> bool:
        if not (self.path / ".lock").exists():  # Asking must not write one, least of all into the package.
            return False
        try:
            with FileLock(self.path / ".lock", timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # Nothing can be running in a read-only folder.
            return False

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer, which all that follows needs. The system frees the lock when its holder dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            # The short wait outlasts a reader that is only asking whether it is locked.
            held = FileLock(self.path / ".lock").acquire(timeout=1)
        except Timeout as error:
            raise HeadscopeError(
                f"The study {self.path.name!r} is being computed by another process.", "Wait for it, or stop it."
            ) from error
        with held:
            yield

    def create(self, manifest: Manifest) -> None:
        write_atomically(self.path / MANIFEST, manifest.to_json())

    def save(self, manifest: Manifest) -> None:
        """Replace the manifest. For format 1 this is the one step that makes the folder format 2."""
        old_names = self._opened()[1] or {}
        for new, old in old_names.items():
            if (self.path / old).exists():
                write_atomically(self.path / new, (self.path / old).read_bytes())
        self.create(manifest)
        for old in old_names.values():
            (self.path / old).unlink(missing_ok=True)

    def write(self, file: str, content: bytes, units: int = 1) -> None:
        """A kill at any point leaves the old file or the new one, and a manifest that accepts it."""
        manifest, new = self.manifest, Entry(sha256(content).hexdigest(), units)
        landed = {name: entry for name, entry in manifest.pending.items() if self._is(name, entry)}
        manifest = replace(manifest, files=manifest.files | landed, pending={})
        self.save(replace(manifest, pending={file: new}))
        write_atomically(self.path / file, content)
        self.save(replace(manifest, files=dict(sorted((manifest.files | {file: new}).items()))))

    def _is(self, file: str, entry: Entry) -> bool:
        return (version := _version(self.path / file)) is not None and _hash(self.path / file, version) == entry.sha256

    def put(self, file: str, rows: pd.DataFrame, key: Sequence[str], order: Sequence[str] = ()) -> None:
        """Add rows in place of any with the same `key`. `order` sorts by its first column, whenever rows are made."""
        if not np.isfinite(rows.select_dtypes("number").to_numpy(float)).all():
            raise HeadscopeError(
                f"The model gave a number that is not finite, so nothing was added to {self.path / file}.",
                "Its weights may be damaged, or overflow in half precision. Try again with HEADSCOPE_PRECISION=fp32.",
            )
        if self.has(file):
            stored = self.table(file)
            old, new = (pd.MultiIndex.from_frame(each[list(key)]) for each in (stored, rows))
            rows = pd.concat([stored[~old.isin(new)], rows], ignore_index=True)
        if order:
            places = {name: place for place, name in enumerate(order)}
            rows = rows.sort_values(key[0], key=lambda names: names.map(places), kind="stable")
        self.write(file, rows.to_parquet(index=False, compression="zstd"), len(rows[list(key)].drop_duplicates()))

    def remove(self, *files: str) -> None:
        manifest = self.manifest
        kept, pending = (
            {file: entry for file, entry in entries.items() if file not in files}
            for entries in (manifest.files, manifest.pending)
        )
        self.save(replace(manifest, files=kept, pending=pending))
        for file in files:
            (self.path / file).unlink(missing_ok=True)


def _version(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does; None if there is none."""
    try:
        stat = path.stat()
    except FileNotFoundError, NotADirectoryError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size


@lru_cache(maxsize=1024)
def _hash(path: Path, version: object) -> str:
    return sha256(path.read_bytes()).hexdigest()


@lru_cache(maxsize=128)
def _current(content: bytes) -> Manifest | None:
    """None for format 1."""
    fields: dict[str, Any] = json.loads(content)
    return None if fields["format"] == 1 and "checksum" not in fields else Manifest.from_fields(fields)


@lru_cache(maxsize=128)
def _converted(content: bytes, path: Path, versions: object) -> tuple[Manifest, dict[str, str]]:
    fields = json.loads(content)
    return format1.convert(fields, path), format1.old_names(fields)


def _size(table: pd.DataFrame) -> int:
    return min(int(table.memory_usage().sum()), _TABLE_BYTES_KEPT)


@cached(LRUCache(_TABLE_BYTES_KEPT, _size), lock=Lock())
def _table(folder: Folder, file: str, checksum: str | None) -> pd.DataFrame:
    try:
        frame: pd.DataFrame = pq.ParquetFile(pa.BufferReader(folder.read(file))).read(use_threads=False).to_pandas()
    except (OSError, ValueError) as error:
        raise folder.damaged(file) from error
    return frame
