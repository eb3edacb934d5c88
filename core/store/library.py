"""Looking after the user's studies. A study is never half there."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import paths
from ..errors import HeadscopeError
from . import archive
from .files import write_atomically
from .study import MANIFEST, Study, study_named

_SHARED = ".shared"


@contextmanager
def _scratch() -> Iterator[Path]:
    """A place for a study's folder on the studies' own disk, where it is not listed."""
    (root := paths.home() / "scratch").mkdir(parents=True, exist_ok=True)
    (paths.home() / "studies").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=root) as folder:
        yield Path(folder) / "study"


def vacant(name: str) -> Study:
    place = study_named(name)
    if place.exists:
        raise HeadscopeError(f"There is already a study called {place.name!r}. Choose another name.")
    if place.folder.exists():
        # What is left of a study that was stopped before it had a manifest.
        with place.locked():
            pass
        shutil.rmtree(place.folder)
    return place


def free_name(wish: str) -> str:
    """A name like this one that a study may have, and none has."""
    stem = re.sub(r"[^\w]+", "-", wish.lower())[:56].strip("-") or "study"
    return next(name for n in count(1) if not study_named(name := stem + f"-{n}" * (n > 1)).exists)


def _check_idle(study: Study) -> None:
    if study.bundled:
        raise HeadscopeError(f"The study {study.name!r} is bundled, and cannot be changed.")
    with study.locked():
        pass


def rename(study: Study, name: str) -> Study:
    _check_idle(study)
    target = study.folder.with_name(name) if study_named(name) == study else vacant(name).folder
    return Study(study.folder.rename(target))


def delete(study: Study) -> None:
    _check_idle(study)
    # Without its manifest it is no study, and this needs no room on a full disk.
    (study.folder / MANIFEST).unlink()
    shutil.rmtree(study.folder, ignore_errors=True)


def add(content: bytes, name: str, model: str | None = None) -> Study:
    """From an exported file. Every table is read first, so a damaged study never joins the others."""
    target = vacant(name)
    with _scratch() as place:
        study = archive.unpack(content, place)
        try:
            manifest = study.manifest
            if model:
                study.save(replace(manifest, settings=replace(manifest.settings, model=model), revision=None))
            for part in archive.parts(study):
                if part.endswith(".parquet"):
                    study.table(part.removesuffix(".parquet"))
        except HeadscopeError as error:
            reason = "Its files are damaged; export it again." if error.__cause__ else str(error)
            raise HeadscopeError(f"This study cannot be imported. {reason}") from error
        place.rename(target.folder)
    return target


def is_shared(study: Study) -> bool:
    """Whether a classroom's visitors may see it."""
    return study.bundled or (study.folder / _SHARED).exists()


def share(study: Study, shared: bool) -> None:
    if study.bundled:
        raise HeadscopeError(f"The study {study.name!r} is bundled, and visitors always see it.")
    if shared:
        write_atomically(study.folder / _SHARED, b"")
    else:
        (study.folder / _SHARED).unlink(missing_ok=True)
