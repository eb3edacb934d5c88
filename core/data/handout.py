"""Pairs written one sentence to a line, as on a handout."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from os.path import commonprefix

_END = r"(?=\s|[*∗＊?]|$)"
_NUMBER = rf"\((\d+)[a-z]?['′]*\)\.?|(\d+)[a-z]?[.)]{_END}|[-•–](?=\s)"
_LABEL = re.compile(rf"\s*(?:(?:{_NUMBER})\s*)?(?:(?:\([a-z]\)|[a-z]['′]*[.)]{_END})\s*)?")
_MARKS = "*∗＊?#%✓✔√"
_HEADING = re.compile(r"#+\s+(.+)|([^*∗＊].*):")
_TRANSLATION = re.compile(r"['‘`\"“].*['’\"”]\.?")
REACH = 4
"""Lines between two partners: room for a gloss and a translation."""
LEAST_LIKENESS = 0.45


def marks(sentence: str) -> str:
    """The judgement that a sentence begins with, such as `*` or `??`."""
    return sentence[: len(sentence) - len(sentence.lstrip(_MARKS))]


def starred(sentence: str) -> bool:
    return sentence[:1] in _MARKS and not set(marks(sentence)).isdisjoint("*∗＊")


def doubtful(sentence: str) -> bool:
    return not starred(sentence) and not set(marks(sentence)).isdisjoint("?#%")


def unmarked(sentence: str) -> str:
    return sentence.removeprefix(marks(sentence)).lstrip()


def unnumbered(line: str) -> str:
    return _LABEL.sub("", line, count=1).strip()


@dataclass(frozen=True)
class Line:
    number: int
    label: str
    text: str
    heading: str
    """The latest line that began with `#` or ended with a colon."""
    example: int
    """Changes after a blank line, and with each new example number."""

    @property
    def starred(self) -> bool:
        return starred(self.text)


def blocks(lines: Sequence[tuple[int, str]]) -> list[list[Line]]:
    """The sentences under each heading, without their example numbers."""
    found: list[list[Line]] = [[]]
    heading, example, last_line, last_digits = "", 0, 0, ""
    for number, line in lines:
        text = unnumbered(line)
        label = line.strip().removesuffix(text)
        digits = "".join(filter(str.isdigit, label)) or last_digits
        example += number > last_line + 1 or digits != last_digits
        last_line, last_digits = number, digits
        if match := _HEADING.fullmatch(text):
            heading = (match[1] or match[2]).strip()
            found.append([])
        elif text:
            found[-1].append(Line(number, label, text, heading, example))
    return found


def starred_pairs(block: list[Line]) -> Iterator[tuple[Line, Line]]:
    """Each starred line with its good partner, which comes first here."""
    examples = [list(lines) for _, lines in groupby(block, lambda line: line.example)]
    mixed = [any(not line.starred for line in lines) for lines in examples if any(line.starred for line in lines)]
    # Where every line has its own number, or the text is double-spaced, those say nothing about pairs.
    for lines in examples if 2 * sum(mixed) >= len(mixed) else [block]:
        for good, bad in _pairs([line for line in lines if not doubtful(line.text)]):
            # A number that also follows the star, as in a date, is part of the sentence.
            inside = good.label and unmarked(bad.text).startswith(good.label)
            yield replace(good, text=good.label + good.text) if inside else good, bad


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:300], unmarked(other)[:300], autojunk=False).ratio()


def alike(one: str, other: str) -> bool:
    """Most minimal pairs show it by their ends, which is far quicker."""
    other = unmarked(other)
    ends = len(commonprefix([one, other])) + len(commonprefix([one[::-1], other[::-1]]))  # noqa: RUF071
    return 2 * ends >= max(len(one), len(other)) or likeness(one, other) >= LEAST_LIKENESS


def _pairs(lines: list[Line]) -> list[tuple[Line, Line]]:
    twos = [sorted(two, key=lambda line: line.starred) for two in zip(lines[::2], lines[1::2], strict=False)]
    in_turn = [(good, bad) for good, bad in twos if bad.starred and not good.starred]
    if 2 * len(in_turn) == len(lines):
        # Lines that keep one order throughout need only begin right. Two on their own need only not be a translation.
        steady = len({line.starred for line in lines[::2]}) == 1
        alone = len(lines) == 2 and not _TRANSLATION.fullmatch(in_turn[0][0].text)
        if alone or all(alike(good.text, bad.text) for good, bad in in_turn[: 1 if steady else None]):
            return in_turn
    # A title, a gloss or a third sentence is in the way, and the partner is the nearby line that differs least.
    found = []
    for place, bad in enumerate(lines):
        near = [at for at in range(max(place - REACH, 0), min(place + REACH + 1, len(lines))) if not lines[at].starred]
        scores = {at: likeness(lines[at].text, bad.text) - 0.02 * abs(at - place + 0.25) for at in near if bad.starred}
        if scores and scores[best := max(scores, key=scores.__getitem__)] >= LEAST_LIKENESS:
            found.append((lines[best], bad))
    return found
