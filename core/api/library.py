"""Listing, reading and keeping studies."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from .. import paths
from ..errors import HeadscopeError, unknown
from ..store import archive, library
from ..store.files import write_atomically
from ..store.study import Study, all_studies, open_study

if TYPE_CHECKING:
    import pandas as pd

TABLES = {
    "heads": ("values", "accuracy", "items", "diagnostics", "curves", "cross-pruning", "clusters", "cluster-tests"),
    "erasure": ("probes", "recovery", "downstream", "subcases", "flips"),
}
STUDY_COLUMNS = ("name", "kind", "model", "status")


def study_rows() -> list[tuple[str, str, str, str]]:
    rows = []
    for name, study in all_studies().items():
        try:
            rows.append((name, study.manifest.kind, study.manifest.settings.model, study.status))
        except HeadscopeError:
            rows.append((name, "", "", "unreadable"))
    return rows


def studies() -> pd.DataFrame:
    """The bundled studies, then your own."""
    import pandas as pd

    return pd.DataFrame(study_rows(), columns=list(STUDY_COLUMNS))


def export(study: str | Study, table: str, *, k: int | None = None, scaling: str = "shape") -> pd.DataFrame:
    """One of a study's `TABLES`. `k` and `scaling` are for clusters and their tests."""
    opened = open_study(study)
    if table not in (tables := TABLES[opened.manifest.kind]):
        raise unknown(f"table in the study {opened.name!r}", table, tables)
    if table.startswith("cluster"):
        from ..pipelines.clustering import group

        grouping = group(opened, k, scaling)
        return grouping.table() if table == "clusters" else grouping.tests()
    if opened.manifest.kind == "heads":
        from ..pipelines import results

        read = getattr(results, table.replace("-", "_"))
    else:
        from ..pipelines import erasure_results

        read = getattr(erasure_results, table)
    frame: pd.DataFrame = read(opened)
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
    from ..reports.page import page

    return _save(file, page(open_study(study)).encode(), (".html", ".htm"))


def export_study(study: str | Study, file: str | Path) -> Path:
    """Write a whole study, with any sentences of your own, as one zip file."""
    return _save(file, archive.pack(open_study(study)), (".zip",))


def import_study(file: str | Path, name: str | None = None, model: str | Path | None = None) -> Study:
    """Add a study from such a file, by default under the file's name. `model` is a folder that has its weights."""
    path = paths.typed(file)
    if not path.is_file() or path.stat().st_size > archive.LARGEST_BYTES:
        raise HeadscopeError(f"{file} is not a file of at most {archive.LARGEST_BYTES >> 20} MB.")
    return library.add(path.read_bytes(), name or path.stem, model)


def rename(study: str | Study, name: str) -> Study:
    from ..pipelines.jobs import Job

    opened = open_study(study)
    Job(opened.name).require_idle()
    renamed = library.rename(opened, name)
    Job(opened.name).forget()
    return renamed


def delete(study: str | Study) -> None:
    from ..pipelines.jobs import Job

    opened = open_study(study)
    Job(opened.name).forget()
    library.delete(opened)


def share(study: str | Study, shared: bool = True) -> None:
    """Let a classroom's visitors see a study of yours, and its sentences."""
    library.share(open_study(study), shared)
