"""The suites of minimal pairs."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ..errors import UnavailableError, unknown
from ..seeds import digest
from . import catalogue, download
from .task import Paradigm


class Suite(ABC):
    """A set of paradigms, each read on first use."""

    name: str
    title: str

    def __init__(self) -> None:
        self.phenomena = catalogue.paradigms()
        self._read: dict[str, Paradigm] = {}

    @property
    @abstractmethod
    def hash(self) -> str:
        """A fingerprint of the sentences."""

    @abstractmethod
    def _pairs(self, paradigm: str) -> list[tuple[str, str]]: ...

    def at_hand(self, paradigm: str) -> bool:
        """Whether the paradigm can be read with no download."""
        return True

    def select(self, names: Sequence[str] = ()) -> list[str]:
        """The named paradigms (all, if none is named) in the suite's order."""
        for name in names:
            if name not in self.phenomena:
                raise unknown("paradigm", name, self.phenomena, "`headscope pairs starter` lists the names.")
        return [name for name in self.phenomena if not names or name in names]

    def paradigm(self, name: str) -> Paradigm:
        if name not in self._read:
            self.select([name])
            good, bad = zip(*self._pairs(name), strict=True)
            self._read[name] = Paradigm(name, self.phenomena[name], good, bad)
        return self._read[name]


class Blimp(Suite):
    name = "blimp"
    title = "BLiMP"

    @property
    def hash(self) -> str:
        return digest(*(download.hashes()[self._file(name)] for name in sorted(self.phenomena)))

    def at_hand(self, paradigm: str) -> bool:
        return download.location(self._file(paradigm)).is_file()

    def _pairs(self, paradigm: str) -> list[tuple[str, str]]:
        try:
            lines = download.read(self._file(paradigm)).splitlines()
        except UnavailableError as error:
            raise UnavailableError(f"{error} Without BLiMP, `--suite starter` uses the bundled sentences.") from error
        return [(row["sentence_good"], row["sentence_bad"]) for row in map(json.loads, lines)]

    @staticmethod
    def _file(paradigm: str) -> str:
        return f"blimp/{paradigm}.jsonl"


class Starter(Suite):
    """Model-written pairs under BLiMP's paradigm names, so that there are sentences with no network."""

    name = "starter"
    title = "the starter suite"

    def __init__(self) -> None:
        super().__init__()
        self._lines = Path(__file__).with_name("starter.tsv").read_text(encoding="utf-8").splitlines()[1:]

    @property
    def hash(self) -> str:
        return digest(*self._lines)

    def _pairs(self, paradigm: str) -> list[tuple[str, str]]:
        return [(good, bad) for name, good, bad in (line.split("\t") for line in self._lines) if name == paradigm]


SUITES: dict[str, type[Suite]] = {"blimp": Blimp, "starter": Starter}


def open_suite(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return _opened(name, download.location(""))


@lru_cache(maxsize=4)
def _opened(name: str, corpora: Path) -> Suite:
    """A suite keeps what it has read, for as long as the corpora stay where they are."""
    return SUITES[name]()
