"""The bundled studies and the user's own, by name."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .. import paths
from ..errors import HeadscopeError, unknown
from ..store.manifest import MANIFEST
from . import bundled
from .study import Study
lazy from .erasure import ErasureStudy
lazy from .heads import HeadStudy

_NAME = re.compile(r"\w[\w.-]{0,63}(?<!\.)")


@dataclass(frozen=True)
class Library:
    home: Path
    """The user's folder."""
    bundled: Path = paths.BUNDLED

    @classmethod
    def usual(cls) -> Library:
        """The one that the environment names. Entry points make it, and hand it down."""
        return cls(paths.home())

    @property
    def own(self) -> Path:
        return self.home / "studies"

    def all(self) -> dict[str, Study]:
        """The bundled studies, then the user's.

        A later release may bundle a study under a name that the user has taken. Theirs is then listed as `NAME~own`.
        """
        names = bundled.in_order(_names(self.bundled))
        found = {name: Study(name, self.bundled / name, bundled=True) for name in names}
        for name in _names(self.own):
            listed = f"{name}~own" if name in names else name
            found[listed] = Study(listed, self.own / name)
        return found

    def find(self, study: str | Study) -> Study:
        """A study by its name, with nothing read from it."""
        if isinstance(study, Study):
            return study
        if study not in (studies := self.all()):
            raise unknown("study", study, studies)
        return studies[study]

    def place(self, name: str) -> Study:
        """The study of this name, or the place for a new one. Case is ignored, as some file systems ignore it."""
        if name in (studies := self.all()):
            return studies[name]
        if not _NAME.fullmatch(name):
            raise HeadscopeError(
                f"{name!r} cannot name a study.",
                "Use up to 64 letters, digits, hyphens, dots and underscores, starting with a letter or a digit.",
            )
        same = (study for other, study in studies.items() if other.casefold() == name.casefold())
        return next(same, Study(name, self.own / name))

    def open(self, study: str | Study) -> HeadStudy | ErasureStudy:
        found = self.find(study)
        return self.heads(found) if found.kind == "heads" else self.erasure(found)

    def heads(self, study: str | Study) -> HeadStudy:
        if (found := self.find(study)).kind != "heads":
            raise HeadscopeError(f"The study {found.name!r} is of erasure, and this needs one of head values.")
        return HeadStudy(found.name, found.folder, found.bundled)

    def erasure(self, study: str | Study) -> ErasureStudy:
        if (found := self.find(study)).kind != "erasure":
            raise HeadscopeError(f"The study {found.name!r} is of head values, and this needs one of erasure.")
        return ErasureStudy(found.name, found.folder, found.bundled)

    def with_maps(self) -> dict[str, HeadStudy]:
        return {study.name: self.heads(study) for study in self._with_results("heads")}

    def with_probes(self) -> dict[str, ErasureStudy]:
        return {study.name: self.erasure(study) for study in self._with_results("erasure")}

    def _with_results(self, kind: str) -> list[Study]:
        found = []
        for study in self.all().values():
            with suppress(HeadscopeError):  # A damaged study does not hide the others.
                if study.kind == kind and study.has_results:
                    found.append(study)
        return found


def _names(root: Path) -> list[str]:
    return sorted(manifest.parent.name for manifest in root.glob(f"*/{MANIFEST}"))
