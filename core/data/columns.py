"""Which columns of a sheet hold what. Where that is not certain, the user is asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

from ..errors import HeadscopeError, unknown
from .handout import LEAST_LIKENESS, alike, likeness, starred, unmarked
from .tables import Rows

ORDERS = ("good-first", "bad-first")
NO_COLUMN = "none"
HEADER_REACH = 50
"""Rows to look through for the header."""
_SIDES = (
    r"good|gram+(atical)?|acceptable|correct|wellformed|right",
    r"bad|ungram+(atical)?|unacceptable|incorrect|illformed|wrong",
)
_PATTERNS = [re.compile(rf"(sent(ences?)?)?({side})(sent(ences?)?|examples?)?") for side in _SIDES]
_PUBLISHED = [("sourcesentence", "targetsentence"), ("sen", "wrongsen")]
"""RuBLiMP's names and MultiBLiMP's, which say nothing by themselves."""
ITEM_COLUMNS = ("item", "item_id", "item_number", "item_no", "pair", "pair_id", "set")
_PARADIGM = ("paradigm", "uid", "pid", "construction")
_PHENOMENON = ("phenomenon", "linguisticsterm", "phenomena", "linguisticphenomenon")


@dataclass(frozen=True)
class Hints:
    """What the user has said about their files. A column is named by its header, or by number if there is none."""

    good: str | None = None
    bad: str | None = None
    header: bool = False
    """Whether there is one, though the columns are given by number."""
    order: str | None = None
    paradigm_column: str | None = None
    phenomenon_column: str | None = None

    def __post_init__(self) -> None:
        if self.order not in (None, *ORDERS):
            raise unknown("order", str(self.order), ORDERS)
        if (self.good is None) != (self.bad is None) or (self.good is not None and self.good == self.bad):
            raise HeadscopeError("Name two different columns, one with --good and one with --bad.")


class AmbiguousError(HeadscopeError):
    """The file can be read in more than one way."""

    def __init__(self, question: str, cure: str, sample: Sequence[Sequence[str]], columns: Sequence[str] = ()) -> None:
        super().__init__(f"{question} {cure}")
        self.question, self.sample, self.columns = question, sample, columns
        self.topic = tuple(columns)
        """One answer serves every file that begins with the same row."""


def ask_order(file: str, sample: Sequence[Sequence[str]]) -> AmbiguousError:
    return AmbiguousError(
        f"Nothing in {file} says which sentence of each pair is the grammatical one.",
        "Star the ungrammatical ones, or add `--order good-first` or `--order bad-first`.",
        sample,
    )


@dataclass(frozen=True)
class Columns:
    start: int
    """The first row of data."""
    names: list[str]
    good: int
    bad: int
    headed: bool = False


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def find(names: Sequence[str], wanted: str) -> int | None:
    keys = [_key(name) for name in names]
    return names.index(wanted) if wanted in names else keys.index(_key(wanted)) if _key(wanted) in keys else None


def _candidates(names: Sequence[str], hints: Hints) -> list[list[int]]:
    keys = [_key(name) for name in names]
    for pair in [*([(hints.good, hints.bad)] if hints.good and hints.bad else []), *_PUBLISHED]:
        places = [find(names, name) for name in pair if not name.isdecimal()]
        if len(places) == 2 and None not in places:
            return [[place] for place in places if place is not None]
    found = [[place for place, key in enumerate(keys) if pattern.fullmatch(key)] for pattern in _PATTERNS]
    # `good_sentence` is surer than a column called `correct`.
    return [[place for place in side if "sent" in keys[place]] or side for side in found]


def _is_header(cells: Sequence[str], hints: Hints) -> bool:
    """Speakers' judgements, such as `acceptable` and `unacceptable`, may stand beside a pair, and name no column."""
    good, bad = _candidates(cells, hints)
    if not good or not bad:
        return False
    others = [cell for place, cell in enumerate(cells[:50]) if place not in good + bad]
    sentences = [cell for cell in others if len(cell) > 5 and cell[-1] in ".?!。"]
    return not any(alike(*two) for two in combinations(sentences, 2))


def header_row(rows: Rows, hints: Hints) -> int | None:
    return next((at for at, (_, cells) in enumerate(rows[:HEADER_REACH]) if _is_header(cells, hints)), None)


def sections(rows: Rows, hints: Hints) -> list[Rows]:
    """A sheet may hold several tables, each under its own header."""
    heads: list[int] = []
    for at, (_, cells) in enumerate(rows):
        if _may_be_header(cells, hints) and _is_header(cells, hints):
            heads += [at] * (not heads or not _continues(rows[heads[-1]][1], cells, hints))
    return [rows[start:stop] for start, stop in pairwise([0, *heads[1:], len(rows)])]


def _continues(header: Sequence[str], cells: Sequence[str], hints: Hints) -> bool:
    """Whether a row has a pair where the header says, and its header-like words only under the header's other names."""
    pair, words = ({place for side in _candidates(row, hints) for place in side} for row in (header, cells))
    return pair.isdisjoint(words) and all(_cell(cells, at) for at in pair) and all(_cell(header, at) for at in words)


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def listed(rows: Rows, hints: Hints) -> int | None:
    """The column of a table with one sentence to a row, whose starred ones have their partners above or below."""
    if hints.good or header_row(rows, hints) is not None:
        return None
    sample = [cells for _, cells in rows[:HEADER_REACH]]
    stars = [(at, place) for at, cells in enumerate(sample) for place, cell in enumerate(cells) if starred(cell)]
    if len({place for _, place in stars}) != 1 or not all(unmarked(sample[at][place]) for at, place in stars):
        return None

    def nearest(sentence: str, others: Iterable[str]) -> float:
        return max((likeness(other, sentence) for other in others if not starred(other)), default=0)

    votes = [
        nearest(sample[at][place], (_cell(cells, place) for cells in sample[max(at - 2, 0) : at + 3]))
        > max(nearest(sample[at][place], sample[at]), LEAST_LIKENESS)
        for at, place in stars
    ]
    return stars[0][1] if 2 * sum(votes) > len(votes) else None


def _may_be_header(cells: Sequence[str], hints: Hints) -> bool:
    """A quick test, as it meets every row."""
    return any(len(cell) < 30 and _is_name(cell, hints.bad) for cell in cells)


@lru_cache(maxsize=4096)
def _is_name(cell: str, given: str | None) -> bool:
    key = _key(cell)
    return bool(_PATTERNS[1].fullmatch(key)) or key in (_key(given or "bad"), *(bad for _, bad in _PUBLISHED))


def identify(rows: Rows, hints: Hints, file: str) -> Columns:
    at = header_row(rows, hints)
    return _unrecognised(rows, hints, file) if at is None else _by_header(rows, at, hints, file)


def _by_header(rows: Rows, at: int, hints: Hints, file: str) -> Columns:
    names = rows[at][1]
    own = _candidates(names, hints)
    good, bad = own
    if hints.good and hints.bad:
        good, bad = ([_named(names, wanted, file)] for wanted in (hints.good, hints.bad))
        if [bad, good] == own and not hints.header:
            raise HeadscopeError(f"The header of {file} says the opposite of --good and --bad. Add --header to insist.")
    # Columns called `correct` and `wrong` may hold counts.
    worded = any(char.isalpha() for _, cells in rows[at + 1 : at + 50] for char in _cell(cells, good[0]))
    if len(good) == len(bad) == 1 and (worded or hints.good or at + 1 == len(rows)):
        return Columns(at + 1, names, good[0], bad[0], headed=True)
    raise _ask_columns(rows[at:], file)


def _unrecognised(rows: Rows, hints: Hints, file: str) -> Columns:
    width = max(len(cells) for _, cells in rows)
    names = [f"column {place + 1}" for place in range(width)]
    start = next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    # JSON's keys are row 0.
    if headed := hints.header or rows[0][0] == 0:
        start, names = start + 1, [*rows[start][1], *names[len(rows[start][1]) :]]
    if hints.good and hints.bad:
        known = names if headed or (hints.good + hints.bad).isdecimal() else rows[start][1]
        return Columns(start, names, _named(known, hints.good, file), _named(known, hints.bad, file), headed)
    filled = [place for place in range(width) if any(_cell(cells, place) for _, cells in rows[start:])]
    if len(filled) != 2:
        raise _ask_columns(rows[start - headed :], file)
    stars = [any(starred(_cell(cells, place)) for _, cells in rows[start:]) for place in filled]
    # Item numbers are no sentences, wherever the stars are.
    if any(stars) and not any(_cell(rows[-1][1], place).isdecimal() for place in filled):
        # A first row with no star is a header, and later rows are turned round by their own stars.
        good, bad = filled[:: 1 if stars[1] else -1]
        return Columns(start + (not headed and not any(map(starred, rows[start][1]))), names, good, bad, headed)
    if hints.order is None:
        raise _ask_columns(rows[start - headed :], file)
    good, bad = filled[:: 1 if hints.order == "good-first" else -1]
    return Columns(start, names, good, bad, headed)


def _named(names: Sequence[str], wanted: str, file: str) -> int:
    if (place := find(names, wanted)) is not None:
        return place
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(names):
        return int(wanted) - 1
    raise unknown(f"column in {file}", wanted, [name[:40] for name in names[:30] if name])


def _ask_columns(rows: Rows, file: str) -> AmbiguousError:
    first = [cell for cell in rows[0][1] if cell]
    return AmbiguousError(
        f"It is not clear which columns of {file} hold the grammatical and the ungrammatical sentences.",
        f"Its first row is: {', '.join(cell[:40] for cell in first[:12])}. Name the columns with `--good NAME --bad "
        "NAME`. If there is no header, number them (`--good 1 --bad 2`), or for two columns give `--order good-first` "
        "or `--order bad-first`.",
        [cells for _, cells in rows[:4]],
        rows[0][1],
    )


def labels(columns: Columns, hints: Hints, file: str) -> tuple[int | None, int | None]:
    """The columns that name each row's paradigm and phenomenon, if there are any."""

    def place(given: str | None, usual: Sequence[str]) -> int | None:
        if given is not None:
            return None if given == NO_COLUMN else _named(columns.names, given, file)
        return next((found for name in usual if (found := find(columns.names, name)) is not None), None)

    return place(hints.paradigm_column, _PARADIGM), place(hints.phenomenon_column, _PHENOMENON)
