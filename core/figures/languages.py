"""The same construction in different languages."""

import textwrap

import pandas as pd
import plotly.graph_objects as go

from . import style

_LEGEND = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom", "font": {"size": 12}}
_MARKS = {
    "floor": ("Floor: unrelated phenomena", "triangle-right", style.GREY),
    "related": ("Other constructions", "diamond-open", style.NEGATIVE),
    "overlap": ("The same construction", "circle", style.POSITIVE),
    "ceiling": ("Ceiling: two halves", "triangle-left", style.GREY),
}


def overlap(means: pd.DataFrame, labels: list[str], title: str) -> go.Figure:
    """A line for each row of `languages.averaged`."""
    places = list(range(len(means)))
    marks = [
        go.Scatter(
            x=means[column],
            y=places,
            name=name,
            mode="markers",
            marker={"symbol": symbol, "color": colour, "size": 11},
            hovertemplate="%{x:.2f}",
        )
        for column, (name, symbol, colour) in _MARKS.items()
        if means[column].notna().any()
    ]
    ways = [
        {"type": "line", "x0": low, "x1": high, "y0": at, "y1": at, "layer": "below", "line": {"color": style.GREY}}
        for at, low, high in zip(places, means["floor"], means["ceiling"], strict=True)
        if pd.notna(low)
    ]
    key = "All maps are made from half of the items. But for the ceiling, the two maps are of different languages."
    return style.figure(
        marks,
        190 + 28 * len(means),
        style.Saved(title, key, wide=True, height=110 + 20 * len(means)),
        title=style.heading(title),
        showlegend=True,
        legend=_LEGEND,
        xaxis=style.axis("Correlation of maps", range=[min(0, means[list(_MARKS)].min().min()) - 0.05, 1.03]),
        yaxis=_rows(labels),
        shapes=ways,
    )


def transfer(rows: pd.DataFrame, title: str) -> go.Figure:
    """What a lesion costs each group of pairs, beside as many random parts."""
    places = list(range(len(rows)))
    interval = {"array": 100 * (rows["high"] - rows["delta"]), "arrayminus": 100 * (rows["delta"] - rows["low"])}
    shared = {"y": places, "mode": "markers", "hovertemplate": "%{x:+.0f} points"}
    marks = [
        go.Scatter(x=100 * rows["delta"], error_x=interval, name="The lesion", marker_color=style.POSITIVE, **shared),
        go.Scatter(
            x=100 * (rows["random_pruned"] - rows["baseline"]),
            name="As many random parts",
            marker={"color": style.GREY, "symbol": "diamond-open"},
            **shared,
        ),
    ]
    labels = [f"{language}: {group}" for language, group in zip(rows["language"], rows["tested"], strict=True)]
    key = "On pairs that the search never saw, with 95% intervals. The search saw no sentence of another language."
    return style.figure(
        marks,
        170 + 30 * len(rows),
        style.Saved(title, key, wide=True, height=100 + 22 * len(rows)),
        title=style.heading(title),
        showlegend=True,
        legend=_LEGEND,
        xaxis=style.axis("Change in accuracy (points)"),
        yaxis=_rows(labels),
    )


def _rows(labels: list[str]) -> dict[str, object]:
    ticks = ["<br>".join(map(style.text, textwrap.wrap(label, 26, max_lines=2, placeholder="…"))) for label in labels]
    return style.axis(
        tickvals=list(range(len(ticks))),
        ticktext=ticks,
        tickfont={"size": 11},
        range=[len(ticks) - 0.5, -0.5],
        zeroline=False,
    )
