"""What linguists write around an example: its number, its judgement, and a citation or a comment."""

import re

_STARS = "*∗＊"
_DOUBTS = "?#%"
_MARKS = f"{_STARS}{_DOUBTS}✓✔√"
_AFTER_LABEL = f"[{_MARKS.replace('%', '')}]"
"""A per cent sign straight after a number belongs to it."""
_END = rf"(?=\s|{_AFTER_LABEL}|$)"
_DIGITS = r"\d+(?:[.:\-–]\d+)*[.\-]?[a-z]?['′’]*"
_LETTER = r"(?:[ivx]{2,6}|[IVX]{2,6}|[A-Za-z])['′’]*"
_NUMBERS = (
    rf"\({_DIGITS}\)\.?",
    rf"\[{_DIGITS}\]\.?",
    rf"{_DIGITS}[.)]{_END}",
    # With no bracket or final stop, a number needs more to tell it from the one in "1.5 million people left".
    rf"\d+(?:\.\d+)+[a-z]?(?=\s*$|\s*{_AFTER_LABEL}|\s+(?![a-z]{{2}}|%\s)\S)",
    rf"(?:[Ee]x\.?|Example) ?{_DIGITS}[.:)]?{_END}",
    r"\d+[a-z]?(?=\t)",
    r"[-•–](?=\s)",
)
_LETTERS = rf"(?:(?:\({_LETTER}\)\.?|\[[a-z]\]|{_LETTER}[.)]{_END})\s*){{0,2}}"
_LABEL = re.compile(rf"\s*(?:(?:{'|'.join(_NUMBERS)})\s*)?{_LETTERS}")
_BARE_LABEL = re.compile(rf"\s*(?:(?:{_DIGITS}[.):]?|[a-z]){_END}\s*)?{_LETTERS}")
_MARKED_LABEL = re.compile(rf"([{_MARKS}]+)\s*(\({_DIGITS}\)(?:\s*[a-z]\.)?|[a-z]\.(?=\s))\s*")
_BRACKETED = r"(?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])"
_COMMENTS = (
    # Whatever follows the end of a sentence and a wide gap or a comment sign.
    re.compile(r"(?<=\w[.?!。？！])(?: *\t| {3}|\s+(?=//|<-|←|--|[%#] )).*"),
    # Brackets that follow the end of a sentence, or a gap.
    re.compile(rf"(?:(?<=[.?!。？！])|(?<=[.?!][\"”’'])|(?<=\S)(?=\s\s|\t))(?:\s*{_BRACKETED})+\.?$"),
    # A name and a year in brackets.
    re.compile(r"\s\((?=[^()]*[A-Z])[^()]*\b(?:1[5-9]|20)\d\d[a-z]?\b[^()]*\)(?=\.?$)"),
)
_LONGEST_COMMENTED = 1000


def marks(sentence: str) -> str:
    """The judgement that a sentence begins with, such as `*` or `??`."""
    return sentence[: len(sentence) - len(sentence.lstrip(_MARKS))]


def starred(sentence: str) -> bool:
    return sentence[:1] in _MARKS and not set(marks(sentence)).isdisjoint(_STARS)


def doubtful(sentence: str) -> bool:
    return sentence[:1] in _MARKS and not starred(sentence) and not set(marks(sentence)).isdisjoint(_DOUBTS)


def unmarked(sentence: str) -> str:
    return sentence.removeprefix(marks(sentence)).lstrip()


def numbered(line: str, bare: bool = False) -> tuple[str, str]:
    """A line's example number, and the rest. `bare` also takes a number or a letter that has no punctuation."""
    if match := _MARKED_LABEL.match(line):
        return f"{match[2]} ", match[1] + line[match.end() :].strip()
    ends = (found.end() for pattern in ([_LABEL, _BARE_LABEL] if bare else [_LABEL]) if (found := pattern.match(line)))
    end = max(ends)
    return line[:end].lstrip(), line[end:].strip()


def has_bare_label(line: str) -> bool:
    """Whether a judgement follows a number with no punctuation, which shows that it is no part of the sentence."""
    return bool(re.match(_AFTER_LABEL, numbered(line, bare=True)[1])) and not marks(unnumbered(line))


def unnumbered(line: str) -> str:
    return numbered(line)[1]


def commented(text: str) -> tuple[str, str]:
    """An example, and the citation or comment at its right."""
    comment = ""
    for pattern in _COMMENTS if len(text) <= _LONGEST_COMMENTED else ():
        match = pattern.search(text)
        if match and unmarked(text[: match.start()]):
            text, comment = text[: match.start()] + text[match.end() :], f"{match[0].strip()} {comment}"
    return text.strip(), comment.strip()


def is_aside(cell: str) -> bool:
    """Whether a cell is empty, or holds only an example's number, a judgement or a comment in brackets."""
    rest = unmarked(unnumbered(cell))
    return not rest or bool(re.fullmatch(_BRACKETED, rest))
