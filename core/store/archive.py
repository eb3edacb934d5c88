"""A stored folder as one file."""

import io
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from ..errors import HeadscopeError
from .files import write_atomically
from .folder import Folder
from .manifest import FILE_NAME, MANIFEST

LARGEST_BYTES = 1 << 30
MOST_FILES = 5000


def pack(folder: Folder) -> bytes:
    """Every file is checked as it is read, so no backup is made of a damaged study."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for each in [folder, *folder.annexes()]:
            for name, content in _snapshot(each).items():
                archive.writestr(zipfile.ZipInfo((each.path / name).relative_to(folder.path).as_posix()), content)
    return buffer.getvalue()


def _snapshot(folder: Folder) -> dict[str, bytes]:
    """The files as they were at one moment, though a job may be writing."""
    while True:
        manifest = folder.manifest
        entries = {file: entry for file in manifest.files | manifest.pending if (entry := folder.entry(file))}
        contents = {file: folder.read(file) for file in entries}
        if all(folder.entry(file) == entry for file, entry in entries.items()):
            return {MANIFEST: replace(manifest, files=entries, pending={}).to_json()} | contents


def unpack(content: bytes, path: Path) -> Folder:
    """Only names that a study's own files can have are written, so nothing lands outside the folder."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as file:
            entries = [entry for entry in file.infolist() if not entry.is_dir()]
            if strange := [entry.filename for entry in entries if not FILE_NAME.fullmatch(entry.filename)]:
                raise HeadscopeError(f"This is not an exported study: it holds {strange[0][:80]!r}.")
            if MANIFEST not in file.namelist():
                raise HeadscopeError(f"This is not an exported study: it has no {MANIFEST}.")
            if sum(entry.file_size for entry in entries) > LARGEST_BYTES or len(entries) > MOST_FILES:
                raise HeadscopeError(f"This archive unpacks to over {LARGEST_BYTES >> 20} MB or {MOST_FILES:,} files.")
            for entry in entries:
                write_atomically(path / entry.filename, file.read(entry))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError) as error:
        raise HeadscopeError("This file is damaged, or is not an exported study.", "Export the study again.") from error
    return Folder(path)
