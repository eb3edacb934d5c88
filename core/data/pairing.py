"""Finding each bad sentence's good partner, where they stand one to a line: on a handout, or beside a label."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from .marks import unmarked

REACH = 4
"""Lines between two partners: room for a gloss and a translation."""
LEAST_LIKENESS = 0.45
LONGEST_MATCHED_RUN = 100
"""Longer runs of good and then bad sentences are paired by their order alone, as matching all with all is slow."""
_QUOTES = "'‘`\"“"


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    text: str
    bad: bool
    example: int = 0
    """Lines that belong together share it."""
    label: str = ""


type Pair = tuple[Line, Line]
"""The good line, then the bad one."""


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:300].lower(), unmarked(other)[:300].lower(), autojunk=False).ratio()


def shared_start(sequences: Sequence[Sequence[Hashable]]) -> int:
    """With how many of the same letters or words they all begin."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((place for place, column in columns if len(set(column)) > 1), min(map(len, sequences)))


def alike(one: str, other: str) -> bool:
    """Most minimal pairs show it by their ends, which is far quicker."""
    other = unmarked(other)
    ends = shared_start([one, other]) + shared_start([one[::-1], other[::-1]])
    return 2 * ends >= max(len(one), len(other)) or likeness(one, other) >= LEAST_LIKENESS


def paired(block: Sequence[Line]) -> Iterator[Pair]:
    examples = [list(lines) for _, lines in groupby(block, lambda line: line.example)]
    judged = [lines for lines in examples if any(line.bad for line in lines)]
    if 2 * sum(map(_is_mixed, judged)) < len(judged):
        # Every line has its own number, or the text is double-spaced, so the examples say nothing about pairs.
        yield from among(block)
        return
    for mixed, run in groupby(examples, _is_mixed):
        if mixed:
            yield from (pair for lines in run for pair in among(lines))
        else:
            loose = [*lines for lines in run]
            yield from ((good, bad) for good, bad in among(loose) if alike(good.text, bad.text))


def among(lines: Sequence[Line]) -> list[Pair]:
    """The pairs among lines that follow one another."""
    return _in_turn(lines) or _in_runs(lines) or _nearest(lines)


def _is_mixed(lines: Sequence[Line]) -> bool:
    return len({line.bad for line in lines}) == 2


def _in_turn(lines: Sequence[Line]) -> list[Pair]:
    twos = zip(lines[::2], lines[1::2], strict=False)
    pairs = [(other, one) if one.bad else (one, other) for one, other in twos if one.bad != other.bad]
    if not pairs or 2 * len(pairs) != len(lines):
        return []
    if len(lines) == 2 and not _is_translation(*pairs[0]):
        return pairs
    # Lines that keep one order throughout need only begin right.
    steady = len({line.bad for line in lines[::2]}) == 1
    return pairs if all(alike(good.text, bad.text) for good, bad in pairs[: 1 if steady else None]) else []


def _is_translation(good: Line, bad: Line) -> bool:
    return good.text[:1] in _QUOTES and unmarked(bad.text)[:1] not in _QUOTES


def _in_runs(lines: Sequence[Line]) -> list[Pair]:
    """Several good sentences and then their bad ones, or the other way round, once or again and again."""
    runs = [list(run) for _, run in groupby(lines, lambda line: line.bad)]
    twos = [(b, a) if a[0].bad else (a, b) for a, b in zip(runs[::2], runs[1::2], strict=False)]
    if len(runs) % 2 or not any(min(map(len, two)) > 1 for two in twos):
        return []
    if len(twos) > 1 and any(len(good) != len(bad) for good, bad in twos):
        return []
    return [*_matched(good, bad) for good, bad in twos]


def _matched(goods: Sequence[Line], bads: Sequence[Line]) -> list[Pair]:
    """The partners that are most alike overall. Their order decides where two fit about equally well."""
    if max(len(goods), len(bads)) > LONGEST_MATCHED_RUN:
        return list(zip(goods, bads, strict=True)) if len(goods) == len(bads) else []
    scores = np.array([[likeness(good.text, bad.text) for good in goods] for bad in bads])
    apart = np.abs(np.subtract.outer(range(len(bads)), range(len(goods))))
    bonus = 0.05 * (apart == 0) * (len(goods) == len(bads)) - 1e-5 * apart**2
    rows, columns = linear_sum_assignment(scores + bonus, maximize=True)
    # Where there are more bad sentences than good ones, some share a partner.
    partners = dict(enumerate(scores.argmax(axis=1))) | dict(zip(rows, columns, strict=True))
    return [(goods[at], bads[row]) for row, at in partners.items() if scores[row, at] >= LEAST_LIKENESS]


def _nearest(lines: Sequence[Line]) -> list[Pair]:
    """A title, a gloss or a third sentence is in the way, and the partner is the nearby line that differs least."""
    found = []
    for place, bad in enumerate(lines):
        near = [at for at in range(max(place - REACH, 0), min(place + REACH + 1, len(lines))) if not lines[at].bad]
        scores = {at: likeness(lines[at].text, bad.text) - 0.02 * abs(at - place + 0.25) for at in near if bad.bad}
        if scores and scores[best := max(scores, key=scores.__getitem__)] >= LEAST_LIKENESS:
            found.append((lines[best], bad))
    return found
