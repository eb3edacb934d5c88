"""Sentences cut into regions: by square brackets, by the region's words, or from their parts."""

import re
from collections.abc import Iterable, Sequence

from ..errors import HeadscopeError
from .design import CRITICAL, Condition, Region
from .sentences import UNSPACED, tidy
from .task import Span


def joined(name: str, parts: Iterable[tuple[str, str, str]]) -> Condition:
    """From each region's name, label and words. One space stands between regions."""
    sentence, regions = "", []
    for region, label, content in parts:
        words = tidy(content)
        if sentence and words:
            sentence += " "
        regions.append(Region(region, (len(sentence), len(sentence) + len(words)), label))
        sentence += words
    return Condition(name, sentence, tuple(regions))


def continued(name: str, prefix: str, continuation: str) -> Condition:
    """The continuation is the region. It follows a space, unless it is punctuation or its script has no spaces."""
    prefix, continuation = tidy(prefix), tidy(continuation)
    closed = not prefix or continuation[:1] in ".,;:!?" or UNSPACED.match(prefix[-1])
    sentence = prefix + continuation if closed else f"{prefix} {continuation}"
    regions = Region("prefix", (0, len(prefix))), Region(CRITICAL, (len(sentence) - len(continuation), len(sentence)))
    return Condition(name, sentence, regions)


def by_brackets(name: str, text: str) -> Condition:
    """The brackets are no part of the sentence. `[]` is an empty region."""
    pieces = re.split(r"\[([^\[\]]*)\]", tidy(text))
    if any("[" in piece or "]" in piece for piece in pieces):
        raise HeadscopeError("its brackets are unbalanced, or one pair is inside another")
    if len(pieces) == 1:
        raise HeadscopeError("it has no region in brackets")
    sentence, spans = "", []
    for piece in pieces:
        # Taking a bracket out must not leave two spaces in a row.
        kept = piece if sentence[-1:].strip() else piece.lstrip()
        spans.append((len(sentence), len(sentence) + len(kept)))
        sentence += kept
    return _cut(name, sentence.rstrip(), spans)


def by_words(name: str, text: str, words: str) -> Condition:
    """The region is the one place where the sentence has these words."""
    sentence, words = tidy(text), tidy(words)
    if not words:
        raise HeadscopeError("its region is blank")
    whole = re.escape(words) if UNSPACED.search(words) else rf"(?<!\w){re.escape(words)}(?!\w)"
    found = list(re.finditer(whole, sentence)) or list(re.finditer(re.escape(words), sentence))
    if not found:
        raise HeadscopeError(f"its region, “{words[:60]}”, is not in its sentence")
    if len(found) > 1:
        raise HeadscopeError(f"its region, “{words[:60]}”, is in its sentence more than once, and so needs brackets")
    start, stop = found[0].span()
    return _cut(name, sentence, [(0, start), (start, stop), (stop, len(sentence))])


def marked_names(count: int) -> list[str]:
    """Of a sentence's marked regions."""
    return [CRITICAL] if count == 1 else [f"{CRITICAL}{number}" for number in range(1, count + 1)]


def _cut(name: str, sentence: str, spans: Sequence[Span]) -> Condition:
    """The spans are unmarked and marked in turn."""
    names = ["before"]
    for number, marked in enumerate(marked_names(len(spans) // 2), start=1):
        names += [marked, f"between{number}"]
    names[-1] = "after"
    return Condition(
        name, sentence, tuple(map(Region, names, (_trimmed(sentence, span) for span in spans), strict=True))
    )


def _trimmed(sentence: str, span: Span) -> Span:
    text = sentence[span[0] : span[1]]
    start = min(span[0] + len(text) - len(text.lstrip()), len(sentence))
    return start, start + len(text.strip())
