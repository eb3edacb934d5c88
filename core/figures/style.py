"""Colours and layout that all figures share. They read on light and on dark backgrounds."""

import html
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
import plotly.graph_objects as go

from ..arrays import Floats
from ..data import catalogue

POSITIVE, NEGATIVE, GREY = "#d95f02", "#2478c8", "#8a8f98"
# Zero is nearly transparent, so that it fades into whichever background is behind it.
_STOPS = np.array([-1, -0.3, 0, 0.3, 1])
_RGBA = np.array([[36, 120, 200, 1], [36, 120, 200, 0.5], [138, 143, 152, 0.08], [230, 105, 10, 0.5], [205, 75, 0, 1]])
PALETTE = (
    "#4477aa", "#ee6677", "#228833", "#c9a800", "#33b1d6", "#aa3377", "#ee7733", "#009988", "#8866dd", "#997755",
    "#cc3311", "#88aa22", "#778899", "#dd77cc", "#5566ee", "#55bb88", "#bb7700", "#226688", "#aa6666", "#667744",
)  # fmt: skip


def diverging_colours(shares: Floats) -> list[str]:
    """Blue to orange, for values from -1 to 1."""
    channels = np.array([np.interp(shares, _STOPS, channel) for channel in _RGBA.T])
    return ["rgba({:.0f},{:.0f},{:.0f},{:.2f})".format(*colour) for colour in channels.T]


DIVERGING = list(zip((_STOPS + 1) / 2, diverging_colours(_STOPS), strict=True))


def phenomenon_colour(phenomenon: str) -> str:
    known = catalogue.phenomena()
    return PALETTE[known.index(phenomenon) if phenomenon in known else crc32(phenomenon.encode()) % len(PALETTE)]


def cluster_colour(cluster: int) -> str:
    return PALETTE[(cluster - 1) % len(PALETTE)]


def translucent(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def text(value: object) -> str:
    """Plotly reads tags in labels and hover text."""
    return html.escape(str(value), quote=False)


def titles(identifiers: Iterable[str]) -> list[str]:
    return [text(catalogue.title(identifier)) for identifier in identifiers]


@dataclass(frozen=True)
class Saved:
    """What a figure needs to stand alone, away from its page. saving.js reads it."""

    title: str
    key: str = ""
    """What its colours and marks mean."""
    wide: bool = False
    """Whether it takes both of a journal's columns."""
    height: int | None = None
    """In pixels, of which a column has 361 across. By default, as on the page."""


def figure(traces: Iterable[Any], height: int, saved: Saved, **layout: Any) -> go.Figure:
    lines = layout["title"]["text"].count("<br>") + 1 if "title" in layout else 0
    margin = {"l": 10, "r": 10, "t": 14 + 20 * lines if lines else 10, "b": 10}
    meta = vars(saved) | {"height": saved.height or height, "legend": layout.get("showlegend", False)}
    shared = {"height": height, "margin": margin, "showlegend": False, "hovermode": "closest", "dragmode": False}
    return go.Figure(list(traces), shared | {"meta": meta} | layout)


def axis(title: str = "", /, **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8},
        "automargin": True,
        "fixedrange": True,
        "tickfont": {"size": 13},
    } | options


def heading(title: str) -> dict[str, Any]:
    """In lines that fit a phone."""
    lines = textwrap.wrap(title, 46, max_lines=3, placeholder="…")
    place = {
        "x": 0,
        "xanchor": "left",
        "y": 1,
        "yref": "container",
        "yanchor": "top",
        "pad": {"t": 18 if lines[1:] else 6},
    }
    return {"text": "<br>".join(map(text, lines)), "font": {"size": 15}} | place


def level(y: float, label: str, anchor: str = "bottom") -> dict[str, Any]:
    """A dotted line across a figure. `anchor` is the side of the label that touches it."""
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    return line | {
        "line": {"color": GREY, "dash": "dot", "width": 1.5},
        "label": {"text": label, "textposition": "start", "yanchor": anchor},
    }


SHARES = {"clipmin": -0.03, "clipmax": 1.03}
"""For an axis of accuracies. Where all are equal, Plotly would pad it by 100% to each side."""
LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
