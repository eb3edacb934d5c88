"""Pairs written one sentence to a line, as on a handout, with a record of what each line was taken for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from ..errors import HeadscopeError
from . import catalogue, pairing
from .found import OWN_COLUMNS
from .hints import Hints, ask_order
from .marks import commented, doubtful, has_bare_label, numbered, starred, unmarked
from .pairing import Line, Pair, alike, likeness
from .tables import Sheet

type Role = Literal["heading", "grammatical", "ungrammatical", "prose", "no partner", "number", "continuation"]
LONGEST_HEADING = 10
"""Words."""
SHORTEST_WRAPPED = 50
"""Characters. A shorter line did not reach the margin, so the next one does not continue it."""
_HEADING = re.compile(r"#+\s+(.+)|([^*∗＊].*)[:：]")
_PROSE = re.compile(
    r"^(now|next|then|but|here|compare|consider|note|notice|observe|see|look|take|recall|let|for (example|instance))\b"
    r"(?!-)|^(we|you|i|this is|these are)\b|\b(the following|as follows|below|shows?|illustrates?|consider|we)\b",
    re.IGNORECASE,
)
_SIDE = re.compile(r"(?:good|grammatical|acceptable|(bad|ungrammatical|unacceptable))(?: sentences| examples)?", re.I)
_FINAL = tuple(".?!。？！")
_GLOSS = re.compile(r"[-.=]\d?[A-Z]{2}|^['‘`\"“]")


@dataclass(frozen=True, slots=True)
class LineReading:
    """What one line was taken for."""

    file: str
    number: int
    text: str
    """As it was typed."""
    role: Role
    sentence: str = ""
    """What is read of an example: no number, judgement or comment."""
    partners: tuple[int, ...] = ()
    """The numbers of their lines."""


@dataclass
class _Block:
    heading: str
    lines: list[Line] = field(default_factory=list)


def read(sheet: Sheet, hints: Hints, notes: list[str], record: list[LineReading]) -> pd.DataFrame:
    typed = {number: "\t".join(filter(None, cells)) for number, cells in sheet.rows}
    blocks, roles = _blocks(typed)
    lines = [*block.lines for block in blocks]
    only_doubts = all(doubtful(line.text) for line in lines if line.bad)
    # With no star anywhere, `#` and `?` may just be how some sentences begin.
    if only_doubts and (hints.order or len({line.bad for line in lines}) < 2) and lines:
        found = list(_alternating(sheet, blocks, hints))
    else:
        found = [(block.heading, pair) for block in blocks for pair in _judged(block.lines, roles)]
        notes += [
            f"{sheet.name}, lines {good.number} and {bad.number} have little in common. Check that they are a pair."
            for _, (good, bad) in found
            if not alike(good.text, bad.text)
        ]
    found = [(heading, _with_beginnings(*pair)) for heading, pair in found]
    readings = _readings(sheet.name, typed, roles, [pair for _, pair in found])
    record += readings
    reasons = {"prose": "it reads as prose or a gloss", "no partner": "it has no clear partner"}
    notes += [
        f"{sheet.name}, line {each.number} is left out: {reasons[each.role]} (“{each.text[:60]}”)."
        for each in readings
        if each.role in reasons
    ]
    rows = [
        (heading or sheet.title, None, good.text, bad.text, f"{sheet.name}, line {good.number}")
        for heading, (good, bad) in found
    ]
    return pd.DataFrame(rows, columns=OWN_COLUMNS, dtype=str)


def _blocks(typed: dict[int, str]) -> tuple[list[_Block], dict[int, Role]]:
    """The examples under each heading, and the roles of the lines that are no examples."""
    bare = any(map(has_bare_label, typed.values()))
    parts = [(number, *numbered(line, bare)) for number, line in typed.items()]
    blocks, under_bad = [_Block("")], False
    roles: dict[int, Role] = {}
    example, last_line, last_digits = 0, 0, ""
    for at, (number, label, text) in enumerate(parts):
        digits = "".join(filter(str.isdigit, label)) or last_digits
        example += number > last_line + 1 or digits != last_digits
        last_line, last_digits, lines = number, digits, blocks[-1].lines
        match = None if label else _HEADING.fullmatch(text)
        if not text:
            roles[number] = "number"
        elif match and not _is_example(text, [other for _, _, other in parts[max(at - 1, 0) : at + 2]]):
            name = (match[1] or match[2]).strip().removesuffix(":")
            roles[number] = "prose" if _is_prose(name) else "heading"
            if side := _SIDE.fullmatch(name):
                under_bad = bool(side[1])
            elif roles[number] == "heading":
                blocks.append(_Block(name))
                under_bad = False
        elif not label and lines and lines[-1].number == number - 1 and _continues(lines[-1], text):
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {commented(text)[0]}")
            roles[number] = "continuation"
        else:
            sentence, comment = commented(text)
            beside = numbered(comment)[1] if comment else ""
            is_partner = starred(beside) != starred(sentence) and alike(unmarked(sentence), beside)
            lines += [
                Line(number, each, under_bad or starred(each) or doubtful(each), example, label)
                for each in ([sentence, commented(beside)[0]] if is_partner else [sentence])
            ]
    return blocks, roles


def _is_example(text: str, neighbours: Sequence[str]) -> bool:
    """Whether a line with no number, which begins with `#` or ends with a colon, is one of a pair all the same."""
    if text.startswith("#"):
        least = pairing.LEAST_LIKENESS if commented(text)[0].endswith(_FINAL) else 0.75
        others = [other for other in neighbours if other and unmarked(other) == other]
        return not text.startswith("##") and any(likeness(other, text) >= least for other in others)
    if doubtful(text):
        return True
    return any(unmarked(other) != other and other[-1] == text[-1] and alike(text, other) for other in neighbours)


def _is_prose(name: str) -> bool:
    words = len(name.split())
    return words > LONGEST_HEADING or (words > 3 and name.endswith(".")) or bool(_PROSE.search(name))


def _continues(line: Line, text: str) -> bool:
    """Whether a line is the rest of a long numbered example."""
    cut = bool(line.label) and len(line.text) >= SHORTEST_WRAPPED and line.text[-1].isalnum()
    return cut and text[0].isalnum() and commented(text)[0].endswith(_FINAL) and not _GLOSS.search(text)


def _judged(lines: list[Line], roles: dict[int, Role]) -> list[Pair]:
    bad = [line for line in lines if line.bad]
    if bad and all(line.label for line in bad) and any(line.label and not line.bad for line in lines):
        # The examples have numbers, so a line with none is said about them, unless it is a pair's other half.
        near = {line.number + step: line for line in bad for step in (-1, 1)}
        for line in lines:
            if not line.label and not (line.number in near and likeness(line.text, near[line.number].text) > 0.75):
                roles[line.number] = "prose"
        lines = [line for line in lines if line.number not in roles]
    pairs = list(pairing.paired(lines))
    # Beside a starred sentence, a doubtful one is a middle grade and not the contrast that is meant.
    with_star = {good for good, bad in pairs if starred(bad.text)}
    return [(good, bad) for good, bad in pairs if not (doubtful(bad.text) and good in with_star)]


def _alternating(sheet: Sheet, blocks: list[_Block], hints: Hints) -> Iterator[tuple[str, Pair]]:
    order = hints.order or ("bad-first" if sheet.title in catalogue.ZORRO else None)
    if order is None:
        raise ask_order(sheet.name, [[line.text] for block in blocks for line in block.lines][:4])
    for block in blocks:
        if len(block.lines) % 2:
            raise HeadscopeError(
                f"Lines {block.lines[0].number} to {block.lines[-1].number} of {sheet.name} hold an odd number of "
                "sentences, so they cannot be paired.",
                "Add or remove one, or star the ungrammatical ones.",
            )
        for first, second in zip(block.lines[::2], block.lines[1::2], strict=True):
            yield block.heading, (first, second) if order == "good-first" else (second, first)


def _with_beginnings(good: Line, bad: Line) -> Pair:
    """Give back what only looked like a label: it also follows the star, or it is an initial that both lines have."""
    if not good.label:
        return good, bad
    if good.label == bad.label and re.fullmatch(r"([A-Z]\. )+", good.label) and unmarked(bad.text) == bad.text:
        return replace(good, text=good.label + good.text), replace(bad, text=bad.label + bad.text)
    for word in re.finditer(r"\S+", good.label):
        beginning = good.label[word.start() :]
        if unmarked(bad.text).startswith(beginning) and not good.text.startswith(beginning):
            return replace(good, text=beginning + good.text), bad
    return good, bad


def _readings(file: str, typed: dict[int, str], roles: dict[int, Role], pairs: list[Pair]) -> list[LineReading]:
    examples: dict[int, LineReading] = {}
    for good, bad in pairs:
        earlier = examples[good.number].partners if good.number in examples else ()
        examples[bad.number] = LineReading(
            file, bad.number, typed[bad.number], "ungrammatical", unmarked(bad.text), (good.number,)
        )
        examples[good.number] = LineReading(
            file, good.number, typed[good.number], "grammatical", unmarked(good.text), (*earlier, bad.number)
        )
    return [
        examples.get(number) or LineReading(file, number, text, roles.get(number, "no partner"))
        for number, text in typed.items()
    ]
