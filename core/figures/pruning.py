"""Accuracy as heads go, and where a head looks."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arrays import Floats
from . import style


def curve(rows: pd.DataFrame, title: str, height: int = 340) -> go.Figure:
    """The paper's Figure 3, with the range of the random draws beside it."""
    x = rows["heads"]
    band = go.Scatter(
        x=[*x, *x[::-1]],
        y=[*rows["high"], *rows["low"][::-1]],
        mode="none",
        fill="toself",
        fillcolor=style.translucent(style.GREY, 0.3),
        hoverinfo="skip",
        showlegend=False,
    )
    lines = [
        go.Scatter(
            x=x,
            y=rows[column],
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 3},
            hovertemplate=f"%{{x}} {column} heads off: %{{y:.1%}}<extra></extra>",
        )
        for column, name, colour in (("top", "Top heads", style.POSITIVE), ("random", "Random heads", style.GREY))
    ]
    return style.figure(
        [band, *lines],
        height,
        style.Saved(
            title, "The grey band is the range of the random draws, and the dotted line is guessing.", height=240
        ),
        title=style.heading(title),
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 0, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"},
        xaxis=style.axis("Heads switched off", tickvals=list(x)),
        yaxis=style.axis("Accuracy", tickformat=".0%", range=[min(0.4, rows["top"].min() - 0.1), 1.02]),
        shapes=[style.level(0.5, "guessing")],
    )


def estimate(running: Floats, exact: float) -> go.Figure:
    """A sampled Shapley value on its way to the exact one."""
    x = np.arange(1, len(running) + 1)
    line = go.Scatter(x=x, y=100 * running, mode="lines+markers", line_color=style.POSITIVE, marker_size=4)
    return style.figure(
        [line],
        300,
        style.Saved("A Shapley value, estimated from random orders", "The dotted line is the exact value.", height=240),
        xaxis=style.axis("Random orders tried"),
        yaxis=style.axis("Estimate, in points"),
        shapes=[style.level(100 * exact, "exact")],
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
