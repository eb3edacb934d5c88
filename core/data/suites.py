"""The suites of minimal pairs."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from .. import paths
from ..arrays import Ints
from ..errors import UnavailableError, unknown
from ..progress import note
from ..seeds import digest
from . import catalogue, download
from .columns import Hints
from .task import Item, Paradigm, part

if TYPE_CHECKING:
    import pandas as pd

NOTES_SHOWN = 200
_ENGLISH = (
    r"\b(?:the|this|that|these|those|some|who|what|which|she|they|it|with|were|have|does|did|not|and|\w+sel(?:f|ves))\b"
)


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

    @property
    def looks_english(self) -> bool:
        return True

    def size(self, paradigm: str) -> int:
        return self.paradigm(paradigm).size

    def training_pairs(self) -> int:
        return sum(len(range(size)[part(size, "training")]) for size in map(self.size, self.phenomena))

    def select(self, names: Sequence[str] = ()) -> list[str]:
        """The named paradigms (all, if none is named) in the suite's order."""
        for name in names:
            if name not in self.phenomena:
                raise unknown("paradigm", name, self.phenomena, "`headscope pairs SUITE` lists a suite's names.")
        return [name for name in self.phenomena if not names or name in names]

    def paradigm(self, name: str) -> Paradigm:
        if name not in self._read:
            self.select([name])
            items = tuple(Item.pair(good, bad) for good, bad in self._pairs(name))
            self._read[name] = Paradigm(name, self.phenomena[name], items)
        return self._read[name]


class Blimp(Suite):
    name = "blimp"
    title = "BLiMP"

    @property
    def hash(self) -> str:
        return digest(*(download.hashes()[self._file(name)] for name in sorted(self.phenomena)))

    def at_hand(self, paradigm: str) -> bool:
        return download.location(self._file(paradigm)).is_file()

    def size(self, paradigm: str) -> int:
        """Known with no download."""
        return 1000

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


class OwnSuite(Suite):
    """The user's pairs: a table with `reading.OWN_COLUMNS`, then their own columns."""

    def __init__(self, name: str, table: pd.DataFrame) -> None:
        super().__init__()
        self.name = self.title = f"./{name}" if name in SUITES else name
        self.table = table
        self.phenomena = dict(table[["paradigm", "phenomenon"]].drop_duplicates("paradigm").to_numpy())

    @cached_property
    def hash(self) -> str:
        return digest(*(digest(*self.table[column].tolist()) for column in ("paradigm", "good", "bad")))

    @cached_property
    def looks_english(self) -> bool:
        """Only to choose a default model."""
        sample = self.table["good"].iloc[:: max(len(self.table) // 500, 1)]
        return bool(sample.str.contains(_ENGLISH, case=False).mean() >= 0.25)

    @cached_property
    def _places(self) -> dict[Hashable, Ints]:
        return dict(self.table.groupby("paradigm").indices)  # type: ignore[arg-type]

    def rows(self, paradigm: str) -> pd.DataFrame:
        return self.table.iloc[self._places[paradigm]]

    def _pairs(self, paradigm: str) -> list[tuple[str, str]]:
        rows = self.rows(paradigm)
        return list(zip(rows["good"].tolist(), rows["bad"].tolist(), strict=True))


SUITES: dict[str, type[Suite]] = {"blimp": Blimp, "starter": Starter}


def title_of(name: str) -> str:
    return SUITES[name].title if name in SUITES else name


def open_suite(suite: str | Path | Suite, hints: Hints = Hints()) -> Suite:  # noqa: B008 (frozen)
    """A suite by name, or from a file or folder. What was left out of those is noted on standard error."""
    if isinstance(suite, Suite):
        return suite
    if isinstance(suite, str) and suite in SUITES:
        return _opened(suite, download.location(""))
    from .reading import Reader

    path, reader = paths.typed(suite), Reader(hints)
    if not suite or not path.exists():
        raise unknown("suite, file or folder", str(suite), SUITES, f"Name a file, a folder, {' or '.join(SUITES)}.")
    own = OwnSuite(path.resolve().name, reader.path(path))
    for each in reader.notes[:NOTES_SHOWN]:
        note(each)
    if len(reader.notes) > NOTES_SHOWN:
        note(f"There are {len(reader.notes) - NOTES_SHOWN:,} more such notes. The Studies page lists them all.")
    return own


@lru_cache(maxsize=4)
def _opened(name: str, corpora: Path) -> Suite:
    """A suite keeps what it has read, for as long as the corpora stay where they are."""
    return SUITES[name]()
