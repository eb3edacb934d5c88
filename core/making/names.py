"""The one place that hands out names. A name is taken by a study, a job, or results that have lost their manifest."""

import re
from itertools import count

from ..errors import Cure, HeadscopeError
from ..store.manifest import FILE_NAME, MANIFEST
from ..studies.library import Library
from ..studies.study import Study
from ..studies.tables import PAIRS
from .jobs import all_jobs


def has_work(place: Study) -> bool:
    """Whether a folder holds more than a study begins with."""
    found = {path.relative_to(place.folder).as_posix() for path in place.folder.rglob("*")}
    return any(map(FILE_NAME.fullmatch, found - {MANIFEST, PAIRS}))


def require_no_remains(place: Study) -> None:
    """Results with no manifest may neither be taken for a new study's nor be wiped."""
    if has_work(place) or (place.folder / PAIRS).exists():
        raise HeadscopeError(
            f"{place.folder} holds results, but no {MANIFEST} to say what they are.",
            "Restore that file, remove the folder, or choose another name.",
        )


def require_no_job(library: Library, name: str) -> None:
    """A job that is waiting or was stopped may hold the only copy of the user's sentences."""
    if any(job.name.casefold() == name.casefold() for job in all_jobs(library)):
        raise HeadscopeError(
            f"The name {name!r} is taken by a job that has not finished.",
            Cure(
                "Choose another name, or dismiss that job on the dashboard's Studies page.",
                "Choose another name, or dismiss that job in the list of studies.",
            ),
        )


def vacant(library: Library, name: str) -> Study:
    """The place for a new study of this name, if nothing has it."""
    place = library.place(name)
    if place.exists:
        raise HeadscopeError(f"There is already a study called {place.name!r}.", "Choose another name.")
    require_no_job(library, name)
    require_no_remains(place)
    return place


def suggest(library: Library, wish: str) -> str:
    """A vacant name that is like this one."""
    stem = re.sub(r"[^\w]+", "-", wish.lower())[:56].strip("-") or "study"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in candidates if _is_vacant(library, name))


def _is_vacant(library: Library, name: str) -> bool:
    try:
        return bool(vacant(library, name))
    except HeadscopeError:
        return False


def of_cross_pruned(study: Study) -> str:
    """A bundled study cannot change, so the table is added to a copy of it."""
    return f"{study.name}-cross" if study.bundled else study.name


def next_seed(study: Study) -> int:
    return (study.settings.seed + 1) % 1000


def of_sibling(study: Study) -> str:
    return f"{study.folder.name[:48]}-seed{next_seed(study)}"
