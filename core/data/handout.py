"""Pairs written one sentence to a line, as on a handout."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

STARS = "*∗＊"
_NUMBER = r"(?:\(\d+[a-z]?['′]*\)\.?|\d+[a-z]?[.)](?=\s|[*∗＊]|$)|[-•–](?=\s))"
_LETTER = r"(?:\([a-z]\)|[a-z]['′]*[.)](?=\s|[*∗＊]|$))"
_LABEL = re.compile(rf"\s*(?:{_NUMBER}\s*)?(?:{_LETTER}\s*)?")
_HEADING = re.compile(r"#+\s+(.+)|([^*∗＊].*):")


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    heading: str
    """The latest line that began with `#` or ended with a colon."""

    @property
    def starred(self) -> bool:
        return starred(self.text)


def starred(sentence: str) -> bool:
    return sentence.startswith(tuple(STARS))


def unstarred(sentence: str) -> str:
    return sentence[1:].lstrip() if starred(sentence) else sentence


def unnumbered(line: str) -> str:
    return _LABEL.sub("", line, count=1).strip()


def blocks(lines: Sequence[tuple[int, str]]) -> list[list[Line]]:
    """The sentences under each heading, without their example numbers."""
    found: list[list[Line]] = [[]]
    heading = ""
    for number, line in lines:
        text = unnumbered(line)
        if match := _HEADING.fullmatch(text):
            heading = (match[1] or match[2]).strip()
            found.append([])
        elif text:
            found[-1].append(Line(number, text, heading))
    return found


def starred_pairs(block: list[Line]) -> Iterator[tuple[Line, Line]]:
    """Each starred line with the neighbour that is its good partner: good first."""
    twos = list(zip(block[::2], block[1::2], strict=False))
    if 2 * len(twos) == len(block) and len({(one.starred, other.starred) for one, other in twos}) == 1:
        yield from ((two[::-1] if two[0].starred else two) for two in twos if two[0].starred != two[1].starred)
        return
    # A title, a gloss or a third sentence is in the way, and the partner is the neighbour that it differs from least.
    taken: set[int] = set()
    for place, bad in enumerate(block):
        near = [at for at in (place - 1, place + 1) if 0 <= at < len(block) and not block[at].starred]
        likeness = {
            at: SequenceMatcher(None, block[at].text[:300], bad.text[:300]).ratio() for at in near if bad.starred
        }
        if free := [at for at in likeness if at not in taken]:
            taken.add(best := max(free, key=lambda at: likeness[at] + 0.1 * (at < place)))
            yield block[best], bad
