"""A rule of thumb, with no parser, for whether an English NLI pair turns on who did what to whom."""

import re
from collections import Counter

RULE = (
    "A pair counts if either sentence has a passive (a form of be or get, perhaps an adverb, then a past participle), "
    "or if two content words stand on opposite sides of a third, each within three content words of it, in the premise "
    "and have changed sides in the hypothesis."
)
_PARTICIPLES = (
    r"\w{2,}[^\We]ed|\w*(?:aken|iven|itten|oken|osen|idden|aten|allen|otten|rawn|rown|nown|hown|lown|orn)|seen|done|"
    "made|built|sent|spent|held|told|sold|found|paid|said|laid|left|lost|kept|led|met|put|set|cut|hit|hurt|run|won|read|"
    "shot|struck|brought|bought|caught|taught|thought|sought|fought|heard|meant|felt|begun|sung|sunk|stolen|understood"
)
_PASSIVE = re.compile(
    r"\b(?:am|is|are|was|were|be|been|being|gets?|got|gotten|getting)(?:n['’]t)?"
    rf"(?:\s+(?:not|never|also|often|always|then|now|still|\w+ly))*\s+(?:{_PARTICIPLES})\b"
)
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those some any all no not and or but if as than then so of in on at to for from by
        with about into over after before am is are was were be been being do does did has have had will would can could
        may might must should s t d ll re ve m n there very just also uh um""",
    )
)
_REACH = 3


def has_passive(sentence: str) -> bool:
    return bool(_PASSIVE.search(sentence.lower()))


def swaps_arguments(premise: str, hypothesis: str) -> bool:
    before, after = _places(premise), _places(hypothesis)
    shared = before.keys() & after.keys()

    def crosses(middle: str, side: int) -> bool:
        return any(
            0 < side * (before[word] - before[middle]) <= _REACH and side * (after[word] - after[middle]) < 0
            for word in shared
        )

    return any(crosses(middle, -1) and crosses(middle, 1) for middle in shared)


def _places(sentence: str) -> dict[str, int]:
    """The content words that occur once, and where."""
    words = [word for word in re.findall(r"\w+", sentence.lower()) if word not in _FUNCTION_WORDS]
    counts = Counter(words)
    return {word: place for place, word in enumerate(words) if counts[word] == 1}
