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
from ..data.suites import SUITES
from ..errors import HeadscopeError
from . import archive
from .files import write_atomically
from .manifest import Settings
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
        with place.locked():
            require_no_remains(place)
        shutil.rmtree(place.folder)
    return place


def require_no_remains(place: Study) -> None:
    """Results with no manifest may neither be taken for a new study's nor be wiped."""
    if archive.has_work(place):
        raise HeadscopeError(
            f"{place.folder} holds results, but no {MANIFEST} to say what they are. Restore that file, remove the "
            "folder, or choose another name."
        )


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
    shutil.rmtree(real := study.folder.resolve(), ignore_errors=True)
    if study.folder.is_symlink():
        study.folder.unlink()
    if real.exists():
        raise HeadscopeError(f"Some files in {real} could not be removed. Close what has them open, and remove it.")


def add(content: bytes, name: str, model: str | Path | None = None) -> Study:
    """From an exported file. Every table is read first, so a damaged study never joins the others."""
    target, folder = vacant(name), paths.typed(model).resolve() if model else None
    if folder and not folder.is_dir():
        raise HeadscopeError(f"There is no folder at {model}. Name the one that holds the study's model.")
    with _scratch() as place:
        study = archive.unpack(content, place)
        try:
            manifest = study.manifest
            if folder:
                study.save(replace(manifest, settings=replace(manifest.settings, model=str(folder)), revision=None))
            _check_whole(study)
        except HeadscopeError as error:
            reason = "Its files are damaged; export it again." if error.__cause__ else str(error)
            raise HeadscopeError(f"This study cannot be imported. {reason}") from error
        place.rename(target.folder)
    return target


def _check_whole(study: Study) -> None:
    manifest, found = study.manifest, archive.parts(study)
    for part in found:
        if part.endswith(".parquet"):
            study.table(part.removesuffix(".parquet"))
        elif part.endswith(".safetensors"):
            study.arrays(part)
    if isinstance(settings := manifest.settings, Settings):
        needed = ["pairs.parquet"] * (settings.suite not in SUITES)
        last = [f"{table}.parquet" for table in ("values", "items", "diagnostics", "curves")]
        last += ["adapter/adapter_config.json", "adapter/adapter_model.safetensors"] * bool(settings.training)
    else:
        needed, last = [], ["probes.parquet", *(f"erasers/{layer}.safetensors" for layer in settings.probed)]
    if missing := [part for part in needed + last * manifest.complete if part not in found]:
        raise HeadscopeError(f"It lacks {missing[0]}; export it again.")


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
