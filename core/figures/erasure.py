"""Probes by layer, and what erasers cost."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arrays import Bools, Floats
from ..erasure import erasers
from ..erasure.erasers import ERASERS
from . import style

_COLOURS = (style.POSITIVE, style.NEGATIVE, "#778899", "#009988", "#997755", "#8866dd", "#cc3388")
_SYMBOLS = ("circle", "square", "x", "diamond", "cross", "triangle-up", "star", "triangle-down")
_BELOW = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom", "font": {"size": 12}}


def colour(eraser: str) -> str:
    return style.GREY if eraser == "none" else _COLOURS[list(ERASERS).index(eraser) % len(_COLOURS)]


def _symbol(eraser: str) -> str:
    return "circle" if eraser == "none" else _SYMBOLS[list(ERASERS).index(eraser) % len(_SYMBOLS)]


def _layers(layers: pd.Series[Any]) -> dict[str, Any]:
    return style.axis(
        "Layer", dtick=1 + (layers.max() - layers.min() > 12), range=[layers.min() - 0.5, layers.max() + 0.5]
    )


def _cells(
    table: pd.DataFrame, bar: Mapping[float, str], hover: str, saved: style.Saved, y: dict[str, Any], height: int
) -> go.Figure:
    """Layers across. The scale is centred on the middle one of the `bar`'s ticks."""
    cells = go.Heatmap(
        z=table.to_numpy(float).tolist(),
        x=[str(layer) for layer in table.columns],
        y=list(table.index),
        zmin=min(bar),
        zmax=max(bar),
        colorscale=style.DIVERGING,
        colorbar={"thickness": 10, "outlinewidth": 0, "tickvals": list(bar), "ticktext": list(bar.values())},
        xgap=1,
        ygap=1,
        hovertemplate=f"Layer %{{x}}, {hover}<extra></extra>",
    )
    layers = style.axis("Layer", type="category", tickangle=0, showgrid=False)
    plain = {"showgrid": False, "zeroline": False}
    return style.figure([cells], height, saved, title=style.heading(saved.title), xaxis=layers, yaxis=y | plain)


def probes(rows: pd.DataFrame, column: str, title: str) -> go.Figure:
    """The paper's Figures 2 and 3."""
    bar = {0: "0%", 0.25: "25%", 0.5: "chance", 0.75: "75%", 1: "100%"}
    table = rows.pivot(index="iteration", columns="layer", values=column)
    saved = style.Saved(title, "Each cell is one classifier's accuracy on nouns from held-out sentences.", height=280)
    return _cells(table, bar, "classifier %{y}: %{z:.1%}", saved, style.axis("Classifier"), 380)


def subcases(rows: pd.DataFrame, title: str) -> go.Figure:
    table = rows.assign(subcase=rows["subcase"].map(style.text)).pivot(index="subcase", columns="layer", values="delta")
    limit = max(float(np.ceil(table.abs().max().max() * 10) / 10), 0.1)
    bar = {-limit: f"−{100 * limit:.0f}", 0: "no change", limit: f"+{100 * limit:.0f}"}
    names = style.axis(type="category", autorange="reversed", dtick=1, tickfont={"size": 12})
    key = "Change in accuracy, in points. The second letter of a name is e for entailed and n for non-entailed."
    saved = style.Saved(title, key, wide=True, height=60 + 14 * len(table))
    return _cells(table, bar, "%{y}: %{z:+.1%}", saved, names, 110 + 17 * len(table))


def words(rows: pd.DataFrame, classes: Sequence[str]) -> go.Figure:
    table = rows.pivot(index="position", columns="layer", values="probability")
    labels = rows.drop_duplicates("position")["word"].map(style.text).tolist()
    first, second = map(style.text, classes)
    names = style.axis(tickvals=list(table.index), ticktext=labels, autorange="reversed")
    key = "By each layer's first probe. The probes were trained on nouns, so read only the nouns."
    saved = style.Saved(
        f"How like a {classes[0]} noun each word is", key, wide=True, height=max(60 + 16 * len(table), 160)
    )
    return _cells(
        table, {0: second, 0.5: "unsure", 1: first}, "%{z:.0%}", saved, names, min(130 + 26 * len(table), 1400)
    )


def by_layer(
    rows: pd.DataFrame, column: str, title: str, label: str, levels: Mapping[str, float], height: int = 340
) -> go.Figure:
    """A line for each eraser, and dotted `levels` to read them against. Rows with `low` and `high` get a band."""
    traces = []
    for name in [name for name in ("none", *ERASERS) if name in set(rows["eraser"])]:
        own = rows[rows["eraser"] == name].sort_values("layer")
        x = own["layer"].tolist()
        if "low" in own:
            low, high = ((own["baseline"] + own[side]).clip(0, 1).tolist() for side in ("low", "high"))
            band: dict[str, Any] = {
                "x": x + x[::-1],
                "y": high + low[::-1],
                "fill": "toself",
                "mode": "lines",
                "hoverinfo": "skip",
            }
            tint = style.translucent(colour(name), 0.18)
            band |= {"fillcolor": tint, "line": {"color": tint, "width": 6 * (len(x) == 1)}}
            traces.append({"type": "scatter", "showlegend": False, "legendgroup": name} | band)
        traces.append(
            {
                "type": "scatter",
                "x": x,
                "y": own[column].tolist(),
                "name": erasers.title(name),
                "legendgroup": name,
                "mode": "lines+markers",
                "line": {"color": colour(name), "width": 2},
                "marker": {"symbol": _symbol(name), "size": 6},
                "hovertemplate": "Layer %{x}: %{y:.1%}",
            }
        )
    key = ["Bands are paired 95% intervals."] if "low" in rows else []
    if "" in levels:
        key.append("The dotted line is the unedited model.")
    return style.figure(
        traces,
        height,
        style.Saved(title, " ".join(["One layer is edited at a time.", *key]), height=240),
        title=style.heading(title),
        showlegend=True,
        legend=_BELOW,
        xaxis=_layers(rows["layer"]),
        yaxis=style.axis(label, tickformat=".1~%", autorangeoptions=style.SHARES),
        shapes=[style.level(y, name, "top") for name, y in levels.items()],
    )


def accuracy(rows: pd.DataFrame, title: str) -> go.Figure:
    """The paper's Figures 4 and 5, with their controls."""
    return by_layer(rows, "accuracy", f"{title}: {rows['n'].max():,} pairs", "Accuracy", {"": rows["baseline"].iloc[0]})


def plane(points: Floats, labels: Bools, classes: Sequence[str], direction: Floats | None, reach: float) -> go.Figure:
    """Nouns in two dimensions, and the boundary of a classifier that points in `direction`."""
    traces = [
        go.Scatter(
            x=x, y=y, mode="markers", name=name, marker={"color": colour, "symbol": symbol, "opacity": 0.7, "size": 8}
        )
        for (x, y), name, colour, symbol in zip(
            (points[labels].T, points[~labels].T),
            classes,
            (style.POSITIVE, style.NEGATIVE),
            ("circle", "x"),
            strict=True,
        )
    ]
    if direction is not None:
        x, y = np.outer([-direction[1], direction[0]], [-reach, reach])
        traces.append(go.Scatter(x=x, y=y, mode="lines", name="The probe's boundary", line={"color": style.GREY}))
    bare = style.axis(range=[-reach, reach], constrain="domain", showticklabels=False, showgrid=False, zeroline=False)
    saved = style.Saved("Nouns in two of a layer's dimensions", "Each point is a noun.", height=300)
    return style.figure(traces, 360, saved, showlegend=True, xaxis=bare, yaxis=bare | {"scaleanchor": "x"})
