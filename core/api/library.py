"""Listing, reading and keeping studies."""

from pathlib import Path
from pkgutil import resolve_name

lazy import pandas as pd

from .. import paths
from ..errors import HeadscopeError, unknown
from ..making import keeping, names
from ..store import archive
from ..store.files import write_atomically
from ..studies import tables
from ..studies.library import Library
from ..studies.study import Status, Study
lazy from ..reports.page import page
lazy from ..studies.clustering import group
lazy from ..studies.erasure import ErasureStudy
lazy from ..studies.heads import HeadStudy
lazy from ..studies.lesions import Shelf

STUDY_COLUMNS = ("name", "kind", "model", "status")


def open_study(study: str | Study) -> HeadStudy | ErasureStudy:
    """A study by its name."""
    return Library.usual().open(study)


def study_rows(library: Library) -> list[tuple[str, str, str, str]]:
    rows = []
    for name, study in library.all().items():
        status = study.status
        about = ("", "") if status is Status.UNREADABLE else (study.kind, study.settings.model)
        rows.append((name, *about, status.value))
    return rows


def studies() -> pd.DataFrame:
    """The bundled studies, then your own."""
    return pd.DataFrame(study_rows(Library.usual()), columns=list(STUDY_COLUMNS))


def export(study: str | Study, table: str, *, k: int | None = None, scaling: str = "shape") -> pd.DataFrame:
    """One of a study's tables. `k` and `scaling` are for clusters and their tests."""
    library = Library.usual()
    opened = library.open(study)
    if table not in (known := tables.exports(opened.kind)):
        raise unknown(f"table in the study {opened.name!r}", table, known)
    if table in tables.CLUSTER_VIEWS:
        grouping = group(library.heads(opened), k, scaling)
        return grouping.marked(library.with_maps().values()) if table == "clusters" else grouping.tests()
    if table in tables.LESION_VIEWS:
        rows: pd.DataFrame = resolve_name(tables.LESION_VIEWS[table])(Shelf.of(library, library.heads(opened)).all())
        return rows
    view = tables.VIEWS[opened.kind].get(table)
    frame: pd.DataFrame = resolve_name(view)(opened).copy() if view else opened.table(table)
    return frame


def _save(file: str | Path, content: bytes, suffixes: tuple[str, ...]) -> Path:
    """The ending keeps a slip of the hand from replacing a suite or another file of the user's."""
    path = paths.typed(file)
    if path.suffix.lower() not in suffixes:
        raise HeadscopeError(f"The file's name must end in {suffixes[0]}, and {path.name!r} does not.")
    write_atomically(path, content)
    return path


def report(study: str | Study, file: str | Path) -> Path:
    """Write one self-contained HTML page of a study's figures, methods and references."""
    library = Library.usual()
    opened = library.open(study)
    lesions = Shelf.of(library, library.heads(opened)).all() if opened.kind == "heads" else []
    return _save(file, page(opened, library.with_maps().values(), lesions).encode(), (".html", ".htm"))


def export_study(study: str | Study, file: str | Path) -> Path:
    """Write a whole study, with any sentences of your own, as one zip file. A damaged study is refused."""
    return _save(file, archive.pack(Library.usual().find(study).store), (".zip",))


def import_study(file: str | Path, name: str | None = None, model: str | Path | None = None) -> Study:
    """Add a study from such a file, by default under the file's name. `model` is a folder that has its weights."""
    path, library = paths.typed(file), Library.usual()
    if not path.is_file() or path.stat().st_size > archive.LARGEST_BYTES:
        raise HeadscopeError(f"{file} is not a file of at most {archive.LARGEST_BYTES >> 20} MB.")
    return library.open(keeping.add(library, path.read_bytes(), names.vacant(library, name or path.stem), model))


def rename(study: str | Study, name: str) -> Study:
    library = Library.usual()
    return keeping.rename(library, library.find(study), name)


def delete(study: str | Study, *, lesion: str | None = None) -> None:
    """Remove a study of yours; or, if a `lesion` of yours is named, only that."""
    library = Library.usual()
    if lesion is None:
        keeping.delete(library, library.find(study))
    else:
        Shelf.of(library, library.heads(study)).remove(lesion)


def share(study: str | Study, shared: bool = True) -> None:
    """Let visitors see a study of yours, and its sentences."""
    keeping.share(Library.usual().find(study), shared)
