"""Text as HTML. Markdown would eat asterisks and dollar signs, so anything from outside is escaped here instead."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from html import escape

import streamlit as st

from headscope.core.ablation import Ablation
from headscope.core.analysis.specificity import REVERSED
from headscope.core.data.catalogue import title
from headscope.core.data.design import sides
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.studies.heads import HeadStudy

NOTHING, WAITING = "–", "…"
type Tile = tuple[str, str, str]
"""A label, a figure and a remark."""


class Html(str):
    """Markup that is already safe."""


def safe(value: object) -> str:
    return value if isinstance(value, Html) else escape(str(value))


def lead(words: str) -> None:
    st.html(f"<p class='hs-lead'>{safe(words)}</p>")


def caption(words: str) -> None:
    st.html(f"<p class='hs-caption'>{safe(words)}</p>")


def notice(words: str) -> None:
    st.html(f"<p class='hs-notice' role='status'>{safe(words)}</p>")


def finding(words: str) -> None:
    """A sentence that was computed from the results."""
    st.html(f"<p class='hs-finding'>{safe(words)}</p>")


def pending(words: str) -> None:
    """Keeps the place of a finding that is still to come."""
    st.html(f"<p class='hs-pending'>{safe(words)}</p>")


def cells(shown: Iterable[Tile]) -> str:
    return "".join("<div class='hs-tile'>{}<b>{}</b>{}</div>".format(*map(safe, tile)) for tile in shown)


def tiles(shown: Iterable[Tile], look: str) -> None:
    st.html(f"<div class='{look}' aria-live='polite'>{cells(shown)}</div>")


def question(asked: str, answer: str) -> None:
    st.html(
        f"<div class='hs-question'><b>{safe(asked)}</b>"
        f"<details><summary>Show the answer</summary>{safe(answer)}</details></div>"
    )


def progress(share: float, words: str) -> None:
    st.html(f"<label class='hs-progress'>{safe(words)}<progress value='{share:.3f}'></progress></label>")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5), 1) * 5} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def signed(number: float, form: str) -> str:
    """With a real minus sign, and no sign on zero."""
    shown = f"{number:+{form}}"
    return shown.replace("-", "−") if float(shown) else shown[1:]


def points(change: float) -> str:
    """A change in accuracy, in whole points."""
    number = signed(100 * change, ".0f")
    return f"{number} point" if number in ("+1", "−1") else f"{number} points"


def counted(number: int, plural: str) -> str:
    return f"{number:,} {plural.removesuffix('s') if number == 1 else plural}"


def parts(ablation: Ablation) -> str:
    """Such as `2 heads and 110 neurons`."""
    return " and ".join(counted(len(mask), kind) for kind, mask in ablation.masks.items() if mask) or "0 heads"


def margin_lost(before: float, after: float) -> str:
    if before <= 0:
        return "none to lose"
    if (share := 1 - after / before) > REVERSED:
        return "reversed"
    return f"{min(share, 1):z.0%} lost" if round(share, 2) >= 0 else f"{-share:.0%} gained"


def tag(words: str, look: str = "") -> Html:
    """`look` is `warm`, `cool` or neither."""
    return Html(f"<span class='hs-tag hs-{look}'>{safe(words)}</span>")


def swatch(colour: str, label: str) -> Html:
    return Html(f"<span class='hs-swatch' style='background:{colour}'></span>{safe(label)}")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, tall: bool = False, wide: bool = False) -> None:
    """A `tall` table scrolls, and a `wide` one does so sideways on a phone."""
    head = "".join(f"<th scope='col'>{safe(name)}</th>" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{safe(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    st.html(
        f"<div class='hs-table{' hs-tall' if tall else ''}{' hs-wide' if wide else ''}' tabindex='0'>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def direction(words: str) -> str:
    """That of most letters. A browser goes by the first, which in a Hebrew sentence may be a name in Latin letters."""
    kinds = Counter(map(unicodedata.bidirectional, words))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def sentence(words: str) -> Html:
    return Html(f"<div dir='{direction(words)}'>{escape(words)}</div>")


def item(shown: Item) -> Html:
    """A pair; or a design's sentences with their regions, each marked as predicted to be less surprising or more."""
    if shown.is_pair and sides(shown) == (shown.good, shown.bad):
        return pair(shown.good, shown.bad)
    rows = (f"{tag(mark)} {safe(side)}" for mark, side in zip(("less", "more"), sides(shown), strict=True))
    return Html("".join(f"<div dir='{direction(shown.sentences[0])}'>{row}</div>" for row in rows))


@lru_cache(maxsize=4096)
def pair(good: str, bad: str) -> Html:
    """Both sentences, the ungrammatical one starred, with the words that differ marked."""
    # Vowel points and other combining marks are part of their word, though they are no letters.
    marks = "".join({char for char in good + bad if unicodedata.category(char).startswith("M")})
    words = [re.findall(rf"[\w{marks}]+(?:['’׳״][\w{marks}]+)*|\W", each) for each in (good, bad)]
    marked = ["", ""]
    for kind, *bounds in SequenceMatcher(lambda word: word == " ", words[0], words[1], autojunk=False).get_opcodes():
        for side in (0, 1):
            piece = escape("".join(words[side][bounds[2 * side] : bounds[2 * side + 1]]))
            marked[side] += piece if kind == "equal" or not piece.strip() else f"<mark>{piece}</mark>"
    way = f"dir='{direction(good + bad)}'"
    return Html(f"<div class='hs-good' {way}>{marked[0]}</div><div class='hs-bad' {way}>*{marked[1]}</div>")


def examples(study: HeadStudy, paradigms: Sequence[str], each: int) -> tuple[list[tuple[str, Html]], str]:
    """Pairs to read, and a note on where they are from. Never waits for a download."""
    suite = study.suite()
    note = f"Examples from {suite.title}."
    if not all(map(suite.at_hand, paradigms)):
        note = f"Examples from the model-written starter suite, as {suite.title} is not on this machine."
        suite = open_suite("starter")
    shown = []
    for name in paradigms:
        items = sorted(suite.paradigm(name).items("development"), key=lambda own: len(set(sides(own))) == 1)
        shown += [(title(name), item(own)) for own in items[:each]]
    return shown, note
