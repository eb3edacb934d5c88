"""Where a study's lesions are kept: in a folder of their own, with its own manifest."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ..errors import Cure, HeadscopeError, unknown
from ..lesions.lesion import Lesion
from ..store.folder import DamagedError, Folder
from ..store.manifest import MANIFEST, Manifest
from .heads import HeadStudy
from .library import Library
from .tables import ADAPTER

FOLDER = "lesions"
_NAME = re.compile(r"\w[\w-]{0,55}")
_FILE = re.compile(r"lesion-(.+)\.json")


@dataclass(frozen=True)
class Shelf:
    """One study's lesions. It keeps nothing, so it always shows what is stored now."""

    study: HeadStudy
    own: Path
    """Where new lesions go. That is inside a user's study, so that they move with it."""
    shipped: Path | None = None
    """Those that came with a bundled study."""

    @classmethod
    def of(cls, library: Library, study: HeadStudy) -> Shelf:
        if study.bundled:
            return cls(study, library.home / FOLDER / study.name, study.folder / FOLDER)
        return cls(study, study.folder / FOLDER)

    @property
    def _model(self) -> dict[str, str | None]:
        """A part's number means something only in the weights that it was found in."""
        adapter = self.study.manifest.files.get(ADAPTER[-1])
        return {
            "weights_sha256": self.study.settings.weights_sha256,
            "adapter_sha256": adapter.sha256 if adapter else None,
        }

    def _places(self) -> dict[str, tuple[Folder, str]]:
        """Should a later release bundle a lesion under a name that the user has taken, theirs is `NAME~own`."""
        found: dict[str, tuple[Folder, str]] = {}
        for folder in (Folder(path) for path in (self.shipped, self.own) if path):
            if folder.exists and (manifest := folder.manifest).settings == self._model:
                for match in filter(None, map(_FILE.fullmatch, manifest.files)):
                    found[f"{match[1]}~own" if match[1] in found else match[1]] = folder, match[0]
        return found

    def names(self) -> list[str]:
        """The bundled lesions, then the user's."""
        return list(self._places())

    def is_bundled(self, name: str) -> bool:
        return self._place(name)[0].path == self.shipped

    def _place(self, name: str) -> tuple[Folder, str]:
        if name not in (places := self._places()):
            making = Cure(f"`headscope lesion {self.study.name} TARGET` makes one.", "It may have been deleted.")
            raise unknown(f"lesion of the study {self.study.name!r}", name, places, "" if places else making)
        return places[name]

    def get(self, name: str) -> Lesion:
        folder, file = self._place(name)
        try:
            return replace(Lesion.from_json(folder.read(file)), name=name)
        except (DamagedError, ValueError, TypeError, KeyError) as error:
            command = f"Remove it with `headscope delete {self.study.name} --lesion {name} --yes`, and search again."
            if folder.path == self.shipped:
                raise folder.damaged(file, "Install Headscope again.") from error
            raise folder.damaged(file, Cure(command, "Search for it again.")) from error

    def all(self) -> list[Lesion]:
        """A damaged one raises."""
        return [self.get(name) for name in self.names()]

    def readable(self) -> list[Lesion]:
        """A damaged one does not hide the others."""
        found = []
        for name in self.names():
            with suppress(DamagedError):
                found.append(self.get(name))
        return found

    def check_vacant(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise HeadscopeError(
                f"{name[:80]!r} cannot name a lesion.",
                "Use up to 56 letters, digits, hyphens and underscores, starting with a letter or a digit.",
            )
        if name.casefold() in self._taken():
            raise HeadscopeError(
                f"The study {self.study.name!r} already has another lesion called {name!r}. Nothing was changed.",
                Cure("Choose another --name, or leave it out.", "Choose another name."),
            )

    def _taken(self) -> set[str]:
        """Case is ignored, as some file systems ignore it."""
        return {name.casefold() for name in self.names()}

    def suggest(self, wish: str) -> str:
        """A vacant name that is like this one."""
        stem, taken = re.sub(r"\W+", "-", wish)[:50].strip("-") or "lesion", self._taken()
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in candidates if name.casefold() not in taken)

    def check_writable(self) -> None:
        _ = self.study.manifest  # A study that was renamed or deleted must not get its folder back.
        if (folder := Folder(self.own)).exists and folder.manifest.settings != self._model:
            raise HeadscopeError(
                f"The lesions in {self.own} are of another model than the one that {self.study.name!r} has now.",
                "Move that folder away, and search again.",
            )

    def add(self, lesion: Lesion) -> None:
        self.check_writable()
        with (folder := Folder(self.own)).locked():
            self.check_vacant(lesion.name)
            if not folder.exists:
                if any(self.own.glob("lesion-*.json")):
                    raise folder.damaged(MANIFEST, "Restore that file from a backup, or move its folder away.")
                folder.create(Manifest(FOLDER, self._model))
            folder.write(f"lesion-{lesion.name}.json", lesion.to_json())

    def remove(self, name: str) -> None:
        if self.is_bundled(name):
            raise HeadscopeError(f"The lesion {name!r} is bundled, and cannot be changed.")
        folder, file = self._place(name)
        with folder.locked():
            folder.remove(file)


def find_lesion(library: Library, study: HeadStudy, name: str) -> Lesion:
    """The study's lesion of this name. If only another study has one, the error says so."""
    if name not in (shelf := Shelf.of(library, study)).names():
        for other in library.with_maps().values():
            theirs = Shelf.of(library, other)
            with suppress(DamagedError):
                if name in theirs.names():
                    why = "It was not found on this study's pairs"
                    if theirs._model != shelf._model:
                        why = "That is of another model, and one model's parts mean nothing in another"
                    raise HeadscopeError(
                        f"The lesion {name!r} belongs to the study {other.name!r}, not to {study.name!r}. {why}.",
                        Cure(f"`headscope lesion {study.name} TARGET` finds one here.", "Choose another lesion."),
                    )
    return shelf.get(name)
