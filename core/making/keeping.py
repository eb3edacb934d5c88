"""Looking after the user's studies. A study is never half there."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import paths
from ..errors import HeadscopeError
from ..store import archive
from ..store.files import write_atomically
from ..store.folder import DamagedError
from ..store.manifest import MANIFEST
from ..studies.library import Library
from ..studies.study import SHARED, Study
from . import names
from .jobs import Job


def _require_idle(library: Library, study: Study) -> None:
    if study.bundled:
        raise HeadscopeError(f"The study {study.name!r} is bundled, and cannot be changed.")
    if not study.exists:
        raise HeadscopeError(f"The study {study.name!r} is no longer there. It was renamed or deleted.")
    Job(library, study.name).require_idle()
    with study.store.locked():
        pass


def _move(source: Path, target: Study) -> None:
    """Into a vacant place, where a failed start may have left an empty folder."""
    target.folder.parent.mkdir(parents=True, exist_ok=True)
    if target.folder.exists():
        with target.store.locked():
            names.require_no_remains(target)
        shutil.rmtree(target.folder)
    source.rename(target.folder)


def rename(library: Library, study: Study, name: str) -> Study:
    _require_idle(library, study)
    if library.place(name).folder == study.folder:  # At most the letter case changes.
        if name != study.name:
            study.folder.rename(study.folder.with_name(name))
    else:
        _move(study.folder, names.vacant(library, name))
    Job(library, study.name).forget()
    return library.find(name)


def delete(library: Library, study: Study) -> None:
    _require_idle(library, study)
    Job(library, study.name).forget()
    # Without its manifest it is no study, and this needs no room on a full disk.
    (study.folder / MANIFEST).unlink()
    shutil.rmtree(real := study.folder.resolve(), ignore_errors=True)
    if study.folder.is_symlink():
        study.folder.unlink()
    if real.exists():
        raise HeadscopeError(f"Some files in {real} could not be removed.", "Close what has them open, and remove it.")


def add(library: Library, content: bytes, target: Study, model: str | Path | None = None) -> Study:
    """From an exported file, into a vacant place. Every file is checked first, so no damaged study joins the others."""
    folder = paths.typed(model).resolve() if model else None
    if folder and not folder.is_dir():
        raise HeadscopeError(f"There is no folder at {model}.", "Name the one that holds the study's model.")
    # On the studies' own disk, and where it is not listed.
    (scratch := library.home / "scratch").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as temporary:
        store = archive.unpack(content, Path(temporary) / "study")
        try:
            _check(Study(target.name, store.path))
        except HeadscopeError as error:
            cause = error.cause.replace(str(store.path / "_")[:-1], "Its file ")
            cure = "Export it again." if isinstance(error, DamagedError) else error.cure
            raise HeadscopeError(f"This study cannot be imported. {cause}", cure) from error
        if folder:
            store.save(replace(store.manifest, settings=store.manifest.settings | {"model": str(folder)}, commit=None))
        store.save(store.manifest)
        _move(store.path, target)
    return target


def _check(study: Study) -> None:
    _ = study.settings
    for folder in [study.store, *study.store.annexes()]:
        for file in folder.manifest.files:
            folder.entry(file)


def share(study: Study, shared: bool) -> None:
    if study.bundled:
        raise HeadscopeError(f"The study {study.name!r} is bundled, and visitors always see it.")
    _ = study.manifest  # Sharing a study that is gone must not leave a folder that shares the next of its name.
    if shared:
        write_atomically(study.folder / SHARED, b"")
    else:
        (study.folder / SHARED).unlink(missing_ok=True)
