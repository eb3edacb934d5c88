"""Accuracy as heads go, and where a head looks."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arrays import Floats
from . import style

MEASURES = {"accuracy": "Accuracy", "margin": "Mean margin (nats)", "one_order": "One-order accuracy"}
_LINES = {
    "top": ("Its top heads", style.POSITIVE, "solid"),
    "random": ("Random heads", style.GREY, "solid"),
    "unrelated": ("Unrelated top heads", style.NEGATIVE, "dash"),
    "others": ("Cost to other phenomena", "#009988", "dot"),
}
BAND = "The grey band is the 95% interval of what random heads change."


def _band(rows: pd.DataFrame) -> go.Scatter:
    return go.Scatter(
        x=[*rows["heads"], *rows["heads"][::-1]],
        y=[*rows["high"], *rows["low"][::-1]],
        mode="none",
        fill="toself",
        fillcolor=style.translucent(style.GREY, 0.3),
        hoverinfo="skip",
        showlegend=False,
    )


def curve(rows: pd.DataFrame, title: str, height: int = 340, *, measure: str = "accuracy") -> go.Figure:
    """The paper's Figure 3, with its controls."""
    x = rows["heads"]
    shares = measure != "margin"
    lines = [
        go.Scatter(
            x=x,
            y=rows[column],
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 3 if column == "top" else 2, "dash": dash},
            hovertemplate=f"%{{x}} heads off: %{{y:{'.1%' if shares else '.2f'}}}",
        )
        for column, (name, colour, dash) in _LINES.items()
        if column in rows
    ]
    lowest = min(0.45, rows.drop(columns="heads").min().min() - 0.05)
    scale = {"tickformat": ".0%", "range": [max(lowest, -0.02), 1.02]} if shares else {"rangemode": "tozero"}
    bands, key = [], "The level line is guessing."
    if "low" in rows:
        bands, key = [_band(rows)], f"{BAND} {key}"
    if "others" in rows:
        key += " The cost to other phenomena is that of the same top heads, on other pairs."
    if measure == "one_order":
        key += " The classifier sees each pair in one order only, so a lean to one position counts as a loss."
    return style.figure(
        [*bands, *lines],
        height,
        style.Saved(title, key, height=240),
        title=style.heading(title),
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom", "font": {"size": 12}},
        xaxis=style.axis("Heads switched off", tickvals=list(x)),
        yaxis=style.axis(MEASURES[measure], **scale),
        shapes=[style.level(0.5 if shares else 0, "guessing")],
    )


def estimate(running: Floats, exact: float) -> go.Figure:
    """A sampled Shapley value on its way to the exact one."""
    x = np.arange(1, len(running) + 1)
    line = go.Scatter(x=x, y=running, mode="lines+markers", line_color=style.POSITIVE, marker_size=4)
    return style.figure(
        [line],
        300,
        style.Saved("A Shapley value, estimated from random orders", "The dotted line is the exact value.", height=240),
        xaxis=style.axis("Random orders tried"),
        yaxis=style.axis("Estimate, in nats of margin"),
        shapes=[style.level(exact, "exact")],
    )


def attention(rows: pd.DataFrame, title: str) -> go.Figure:
    words = [style.text(word) for word in rows.drop_duplicates("to_position")["to_word"]]
    ticks = {"tickvals": list(range(len(words))), "ticktext": words, "showgrid": False, "zeroline": False}
    cells = go.Heatmap(
        z=rows["weight"].to_numpy().reshape(len(words), -1).tolist(),
        zmin=0,
        zmax=1,
        colorscale=[[2 * at - 1, colour] for at, colour in style.DIVERGING[2:]],
        colorbar={"thickness": 10, "outlinewidth": 0, "tickformat": ".0%"},
        xgap=1,
        ygap=1,
        hovertext=[[f"{source} looks at {target}" for target in words] for source in words],
        hovertemplate="%{hovertext}: %{z:.0%}<extra></extra>",
    )
    return style.figure(
        [cells],
        min(160 + 19 * len(words), 1000),
        style.Saved(
            title,
            "Each row shows how one token shares out its attention.",
            wide=len(words) > 16,
            height=130 + 15 * len(words),
        ),
        title=style.heading(title),
        xaxis=style.axis("…looks at this word", tickangle=-60, **ticks),
        yaxis=style.axis("This word…", autorange="reversed", **ticks),
    )
