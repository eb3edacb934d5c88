"""Surprisals and verdicts, as the quick look and the Pruning page both show them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from headscope.core.analysis.surprisals import Reading, Surprisals
from headscope.core.data.catalogue import title
from headscope.core.figures import surprisal as figures
from headscope.core.figures.style import POSITIVE, translucent

from . import downloads, text
from .text import Html

DARKEST_BITS = 25
CHANCE = (
    "A formula holds of an item if all of its comparisons do. Chance is how often that would happen if every surprisal "
    "were noise: a half for one comparison, and less for several. A formula with = has no chance level."
)
_LOOKS = {"above chance": "cool", "below chance": "warm"}


def holds(row: Mapping[Any, Any]) -> Html:
    """Of a row of `Surprisals.summary`."""
    counts = f"{row['holds']} of {row['items']} ({row['low']:.0%} to {row['high']:.0%}) "
    return Html(counts + text.tag(row["verdict"], _LOOKS.get(row["verdict"], "")))


def chance(row: Mapping[Any, Any]) -> str:
    return "–" if pd.isna(row["chance"]) else f"{row['chance']:.0%}"


def by_region(paradigm: str, before: Surprisals, after: Surprisals | None = None, off: str = "") -> None:
    first, second = before.profile(), after.profile() if after else None
    figure = figures.by_region(first, f"Surprisal by region: {title(paradigm)}", second, off)
    data = first if second is None else pd.concat([first.assign(model="whole"), second.assign(model="pruned")])
    downloads.chart("surprisal-by-region", figure, data)
    text.caption(figure.layout.meta["key"])


def words(reading: Reading) -> None:
    """Each condition's words, with their surprisal beneath. Those that a prediction is about are underlined."""
    scored = {place for comparison in reading.item.comparisons for place, _ in comparison.weights}
    cells = dict.fromkeys((each.name for each in reading.item.conditions), "")
    for condition, word, bits in reading.words:
        shade = translucent(POSITIVE, round(0.6 * min((bits or 0) / DARKEST_BITS, 1), 2))
        look = "hs-word hs-scored" if (condition, word.region) in scored else "hs-word"
        cells[condition] += (
            f"<span class='{look}' style='background:{shade}'><bdi>{text.safe(word.text)}</bdi>"
            f"<small dir='ltr'>{bits or 0:.1f}</small></span>"
        )
    rows = [
        (each.name, Html(f"<div dir='{text.direction(each.sentence)}'>{cells[each.name]}</div>"))
        for each in reading.item.conditions
    ]
    text.table(["Condition", "Each word's surprisal, in bits. Predictions are about the underlined words"], rows)
