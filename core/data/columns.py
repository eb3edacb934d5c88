"""Which columns of a sheet hold what. Where that is not certain, the user is asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

from ..errors import Cure, HeadscopeError, unknown
from .hints import NO_COLUMN, AmbiguousError, Ask, Choice, Hints
from .labels import by_word, by_yes_or_no
from .marks import starred, unmarked
from .pairing import LEAST_LIKENESS, alike, likeness
from .sentences import has_several_words
from .tables import Rows, Table, first_wide_row

HEADER_REACH = 50
"""Rows to look through for the header."""
_SIDES = (
    r"good|gram+(atical)?|acceptable|correct|wellformed|right",
    r"bad|ungram+(atical)?|unacceptable|incorrect|illformed|wrong",
)
CONTINUATION = r"continuation|completion|ending|form|word|target"
_PATTERNS = [
    re.compile(rf"(sent(ences?)?|{CONTINUATION})?({side})(sent(ences?)?|examples?|{CONTINUATION})?") for side in _SIDES
]
_PUBLISHED = [("sourcesentence", "targetsentence"), ("sen", "wrongsen")]
"""RuBLiMP's names and MultiBLiMP's, which say nothing by themselves."""
ITEM_COLUMNS = ("item", "item_id", "item_number", "item_no", "pair", "pair_id", "set")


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
    if wanted in names:
        return names.index(wanted)
    return keys.index(_key(wanted)) if _key(wanted) and _key(wanted) in keys else None


def chosen(names: Sequence[str], given: str | None, usual: Sequence[str], file: str) -> int | None:
    """The column that the user named, or else the first that has one of the usual names."""
    if given is not None:
        return None if given == NO_COLUMN else column_named(names, given, file)
    return next((found for name in usual if (found := find(names, name)) is not None), None)


def sentence_columns(table: Table) -> list[int]:
    """Those whose cells mostly have several words, and mostly differ from one another."""
    sample = table.cells[:: max(len(table.cells) // 200, 1)]
    worded = (
        {cells[place] for cells in sample if has_several_words(cells[place])} for place in range(len(table.names))
    )
    return [place for place, cells in enumerate(worded) if 2 * len(cells) > len(sample)]


def has_label_column(rows: Rows) -> bool:
    """Whether most rows begin with a label such as `True` or `0`, or most end with one, and both labels occur."""
    for end in (0, -1):
        cells = [row[end] for _, row in rows if len(row) > 1]
        labels = [by_yes_or_no(cell) if by_word(cell) is None else by_word(cell) for cell in cells]
        # "Yes, it is." and "No, it is not." begin with no label.
        is_speech = end == 0 and {cell.casefold() for cell in cells} >= {"yes", "no"}
        if labels.count(True) and labels.count(False) and len(labels) - labels.count(None) >= 0.8 * len(rows):
            return not is_speech
    return False


def ask_column(table: Table, field: str, what: str, places: Sequence[int]) -> AmbiguousError:
    """`field` is that of `Hints`, and so names the flag."""
    names = {str(place + 1): table.names[place][:40] for place in places[:30]}
    listed = ", ".join(f"{number} ({name})" if table.headed else number for number, name in names.items())
    return AmbiguousError(
        f"{table.name} has one sentence to a row, but it is not clear which column holds {what}.",
        f"Give its name or number with `--{field.replace('_', '-')}`. It may be {listed}.",
        table.sample,
        [Ask(field, f"The column of {what}", tuple(map(Choice, names, names.values(), strict=True)))],
        table.names,
    )


def _candidates(names: Sequence[str], hints: Hints) -> list[list[int]]:
    keys = [_key(name) for name in names]
    for pair in [*([(hints.good, hints.bad)] if hints.good and hints.bad else []), *_PUBLISHED]:
        places = [find(names, name) for name in pair if not name.isdecimal()]
        if len(places) == 2 and None not in places:
            return [[place] for place in places if place is not None]
    found = [[place for place, key in enumerate(keys) if pattern.fullmatch(key)] for pattern in _PATTERNS]
    # `good_sentence` is surer than a column called `correct`, and both are surer than `good_word`.
    whole = [
        [place for place in side if not re.search(CONTINUATION, keys[place].replace("formed", ""))] for side in found
    ]
    return [[place for place in side if "sent" in keys[place]] or side for side in (whole if all(whole) else found)]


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
        if not _may_be_header(cells, hints) or not _is_header(cells, hints):
            continue
        if not heads or not _continues(rows[heads[-1]][1], cells, hints):
            heads.append(at)
    return [rows[start:stop] for start, stop in pairwise([0, *heads[1:], len(rows)])]


def _continues(header: Sequence[str], cells: Sequence[str], hints: Hints) -> bool:
    """Whether a row has a pair where the header says, and its header-like words only under the header's other names."""
    pair, words = ({*side for side in _candidates(row, hints)} for row in (header, cells))
    return pair.isdisjoint(words) and all(_cell(cells, at) for at in pair) and all(_cell(header, at) for at in words)


def _cell(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def listed(rows: Rows) -> int | None:
    """The column of a table with one sentence to a row, whose starred ones have their partners above or below."""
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
    return any(len(cell) < 40 and _is_name(cell, hints.bad) for cell in cells)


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
        good, bad = ([column_named(names, wanted, file)] for wanted in (hints.good, hints.bad))
        if [bad, good] == own and not hints.header:
            raise HeadscopeError(
                f"The header of {file} says the opposite of the columns that were chosen.",
                Cure("Swap --good and --bad, or add --header to insist.", "Swap the two columns."),
            )
    # Columns called `correct` and `wrong` may hold counts.
    worded = any(char.isalpha() for _, cells in rows[at + 1 : at + 50] for char in _cell(cells, good[0]))
    if len(good) == len(bad) == 1 and (worded or hints.good or at + 1 == len(rows)):
        return Columns(at + 1, names, good[0], bad[0], headed=True)
    raise _ask_columns(rows[at:], file)


def _unrecognised(rows: Rows, hints: Hints, file: str) -> Columns:
    width = max(len(cells) for _, cells in rows)
    names = [f"column {place + 1}" for place in range(width)]
    start = first_wide_row(rows)
    # JSON's keys are row 0.
    if headed := hints.header or rows[0][0] == 0:
        start, names = start + 1, [*rows[start][1], *names[len(rows[start][1]) :]]
    if hints.good and hints.bad:
        known = names if headed or (hints.good + hints.bad).isdecimal() else rows[start][1]
        return Columns(
            start, names, column_named(known, hints.good, file), column_named(known, hints.bad, file), headed
        )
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


def column_named(names: Sequence[str], wanted: str, file: str) -> int:
    if (place := find(names, wanted)) is not None:
        return place
    if wanted.isdecimal() and 1 <= int(wanted[:9]) <= len(names):
        return int(wanted) - 1
    raise unknown(f"column in {file}", wanted, [name[:40] for name in names[:30] if name])


def _ask_columns(rows: Rows, file: str) -> AmbiguousError:
    first = rows[0][1]
    places = tuple(Choice(str(place), f"Column {place}: {cell[:40]}") for place, cell in enumerate(first, start=1))
    return AmbiguousError(
        f"It is not clear which columns of {file} hold the grammatical and the ungrammatical sentences.",
        f"Its first row is: {', '.join(cell[:40] for cell in first[:12] if cell)}. Name the columns with `--good NAME "
        "--bad NAME`. If there is no header, number them (`--good 1 --bad 2`), or for two columns give `--order "
        "good-first` or `--order bad-first`. If each row has one sentence, give `--sentence-column` and "
        "`--label-column`.",
        [cells for _, cells in rows[:4]],
        [
            Ask("good", "Grammatical sentences", places),
            Ask("bad", "Ungrammatical sentences", places),
            Ask("header", "The first row is", (Choice(True, "a header"), Choice(False, "a pair"))),
        ],
        first,
    )
