"""Suites: the named ones, and the user's own pairs and designs."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

lazy import pandas as pd

from .. import paths
from ..arrays import Ints
from ..errors import Cure, HeadscopeError, UnavailableError, unknown
from ..progress import note
from ..seeds import digest
from . import catalogue, download, multilingual
from .columns import ITEM_COLUMNS, find
from .design import DESIGN_COLUMN, DesignItem
from .hints import Hints
from .task import Item, Paradigm, part
lazy from .reading import Reader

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
        """Its items as studies see them: each is a margin."""
        if name not in self._read:
            self.select([name])
            self._read[name] = Paradigm(name, self.phenomena[name], self._items(name))
        return self._read[name]

    def _items(self, paradigm: str) -> tuple[Item, ...]:
        return tuple(Item.pair(good, bad) for good, bad in self._pairs(paradigm))

    def design(self, paradigm: str) -> list[DesignItem]:
        """Its items with their conditions, regions and predictions, in the order of `paradigm(name).listed`."""
        listed = enumerate(self.paradigm(paradigm).listed, start=1)
        return [DesignItem.pair(str(number), item.good, item.bad) for number, item in listed]

    def sides(self, paradigm: str) -> list[tuple[str, str]]:
        """Its items as two texts each, only to be shown."""
        return self._pairs(paradigm)

    def is_design(self, paradigm: str) -> bool:
        """Whether some of its items are more than two whole sentences."""
        return False

    def require_pairs(self, paradigms: Sequence[str] = ()) -> None:
        """For a classifier, which reads two whole sentences and nothing else."""
        if designs := [name for name in self.select(paradigms) if self.is_design(name)]:
            raise HeadscopeError(
                f"A classifier needs minimal pairs of whole sentences, and “{designs[0]}” has conditions or regions.",
                Cure(
                    "Use an untouched model: `--judge likelihood` for a new study, or a study such as gpt2.",
                    "Use an untouched model: the likelihood judge for a new study, or a study such as GPT-2.",
                ),
            )

    def language(self, paradigm: str) -> str | None:
        """None where the suite does not say."""
        return None

    def construction(self, paradigm: str) -> str:
        """A name that paradigms share if they test the same thing in different languages."""
        return paradigm


class Blimp(Suite):
    name = "blimp"
    title = "BLiMP"

    @property
    def hash(self) -> str:
        return digest(*(download.hashes()[multilingual.blimp_file(name)] for name in sorted(self.phenomena)))

    def at_hand(self, paradigm: str) -> bool:
        return download.location(multilingual.blimp_file(paradigm)).is_file()

    def size(self, paradigm: str) -> int:
        """Known with no download."""
        return 1000

    def _pairs(self, paradigm: str) -> list[tuple[str, str]]:
        try:
            return multilingual.blimp_pairs(paradigm)
        except UnavailableError as error:
            cure = Cure(
                f"{error.cure.command} Without BLiMP, `--suite starter` uses the bundled sentences.",
                f"{error.cure.page} The starter suite needs no download.",
            )
            raise UnavailableError(error.cause, cure) from error


class Multilingual(Suite):
    """CLAMS's seven agreement constructions in five languages, with other phenomena from BLiMP and RuBLiMP."""

    name = "multilingual"
    title = "the multilingual suite"

    def __init__(self) -> None:
        super().__init__()
        self.phenomena = multilingual.phenomena()

    @property
    def hash(self) -> str:
        files = (download.hashes()[multilingual.file(name)] for name in sorted(self.phenomena))
        return digest(multilingual.MOST_PAIRS, *files)

    @property
    def looks_english(self) -> bool:
        return False

    def at_hand(self, paradigm: str) -> bool:
        return download.location(multilingual.file(paradigm)).is_file()

    def language(self, paradigm: str) -> str:
        return multilingual.language(paradigm)

    def construction(self, paradigm: str) -> str:
        return multilingual.construction(paradigm)

    def _pairs(self, paradigm: str) -> list[tuple[str, str]]:
        return multilingual.pairs(paradigm)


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
    """The user's items, one to a row of a table with `found.OWN_COLUMNS` and then their own columns.

    Where an item is more than a plain pair, `DESIGN_COLUMN` holds all of it, and `good` and `bad` only show it.
    """

    def __init__(self, name: str, table: pd.DataFrame) -> None:
        super().__init__()
        self.name = self.title = f"./{name}" if name in SUITES else name
        self.table = table
        self.phenomena = dict(table[["paradigm", "phenomenon"]].drop_duplicates("paradigm").to_numpy())

    @cached_property
    def hash(self) -> str:
        columns = [name for name in ("paradigm", "good", "bad", DESIGN_COLUMN) if name in self.table]
        return digest(*(digest(*self.table[name].tolist()) for name in columns))

    @cached_property
    def looks_english(self) -> bool:
        """Only to choose a default model."""
        sample = self.table["good"].iloc[:: max(len(self.table) // 500, 1)]
        return bool(sample.str.contains(_ENGLISH, case=False).mean() >= 0.25)

    @cached_property
    def _places(self) -> dict[Hashable, Ints]:
        return dict(self.table.groupby("paradigm").indices)  # type: ignore[arg-type]

    def size(self, paradigm: str) -> int:
        return len(self._places[paradigm])

    def rows(self, paradigm: str) -> pd.DataFrame:
        """One for each item, to be shown or exported."""
        return self.table.iloc[self._places[paradigm]].drop(columns=DESIGN_COLUMN, errors="ignore")

    def _column(self, paradigm: str, name: str) -> list[str]:
        """Found in any letter case. Its cells are empty if the table lacks it."""
        place = find(list(self.table.columns), name)
        return [""] * self.size(paradigm) if place is None else self.table.iloc[self._places[paradigm], place].tolist()

    def _pairs(self, paradigm: str) -> list[tuple[str, str]]:
        return list(zip(self._column(paradigm, "good"), self._column(paradigm, "bad"), strict=True))

    def _items(self, paradigm: str) -> tuple[Item, ...]:
        if DESIGN_COLUMN not in self.table:
            return super()._items(paradigm)
        return tuple(item.margin() for item in self.design(paradigm))

    def design(self, paradigm: str) -> list[DesignItem]:
        self.select([paradigm])
        given = (self._column(paradigm, name) for name in ITEM_COLUMNS)
        names = next((each for each in given if all(each) and len(set(each)) == len(each)), None)
        rows = zip(self._column(paradigm, DESIGN_COLUMN), self._pairs(paradigm), strict=True)
        return [
            DesignItem.from_json(stored) if stored else DesignItem.pair(names[row] if names else str(row + 1), *pair)
            for row, (stored, pair) in enumerate(rows)
        ]

    def is_design(self, paradigm: str) -> bool:
        return DESIGN_COLUMN in self.table and any(self._column(paradigm, DESIGN_COLUMN))

    def language(self, paradigm: str) -> str | None:
        return self._shared(paradigm, "language")

    def construction(self, paradigm: str) -> str:
        return self._shared(paradigm, "construction") or paradigm.removesuffix(f" ({self.language(paradigm)})")

    def _shared(self, paradigm: str, column: str) -> str | None:
        """The one value that a paradigm has in a column, if it has just one."""
        values = set(self._column(paradigm, column)) - {""}
        return values.pop() if len(values) == 1 else None


SUITES: dict[str, type[Suite]] = {"blimp": Blimp, "starter": Starter, "multilingual": Multilingual}


def title_of(name: str) -> str:
    return SUITES[name].title if name in SUITES else name


def open_suite(suite: str | Path | Suite, hints: Hints = Hints()) -> Suite:  # noqa: B008 (frozen)
    """A suite by name, or from a file or folder. What was left out of those is noted on standard error."""
    if isinstance(suite, Suite):
        return suite
    if isinstance(suite, str) and suite in SUITES:
        return _opened(suite, download.location(""))
    path, reader = paths.typed(suite), Reader(hints)
    if not suite or not path.exists():
        raise unknown(
            "suite, file or folder", str(suite), SUITES, f"Name a file, a folder, or one of {', '.join(SUITES)}."
        )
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
