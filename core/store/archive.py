"""A study as one file."""

import io
import re
import zipfile
import zlib
from pathlib import Path

from ..errors import HeadscopeError
from .files import write_atomically
from .study import MANIFEST, Study

LARGEST_BYTES = 1 << 30
_PART = re.compile(r"(?:(?:adapter|erasers)/)?[\w-]{1,64}\.(?:json|parquet|safetensors)", re.ASCII)


def parts(study: Study) -> list[str]:
    names = (path.relative_to(study.folder).as_posix() for path in sorted(study.folder.rglob("*")))
    return [name for name in names if _PART.fullmatch(name)]


def has_work(study: Study) -> bool:
    """Whether the folder holds more than a study begins with."""
    return bool(set(parts(study)) - {MANIFEST, "pairs.parquet"})


def pack(study: Study) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        # A running study writes the table that marks a unit as done last, so reading it first keeps the copy whole.
        for name in sorted(parts(study), key=lambda name: name not in (MANIFEST, "values.parquet", "probes.parquet")):
            file.writestr(zipfile.ZipInfo(name), (study.folder / name).read_bytes())
    return buffer.getvalue()


def unpack(content: bytes, folder: Path) -> Study:
    """Only names that a study's own files can have are written, so nothing lands outside the folder."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as file:
            entries = [entry for entry in file.infolist() if not entry.is_dir()]
            if strange := [entry.filename for entry in entries if not _PART.fullmatch(entry.filename)]:
                raise HeadscopeError(
                    f"This is not an exported study: it holds {strange[0][:80]!r}. Nothing was imported."
                )
            if MANIFEST not in file.namelist():
                raise HeadscopeError(f"This is not an exported study: it has no {MANIFEST}.")
            if sum(entry.file_size for entry in entries) > LARGEST_BYTES or len(entries) > 1000:
                raise HeadscopeError(f"This archive unpacks to over {LARGEST_BYTES >> 20} MB or 1,000 files.")
            for entry in entries:
                write_atomically(folder / entry.filename, file.read(entry))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError) as error:
        raise HeadscopeError("This file is damaged, or is not an exported study. Export it again.") from error
    return Study(folder)
