"""Surprisal by region, as psycholinguists publish it."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from . import style

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star")
_SPREAD = 0.3
"""Of the distance between regions. Conditions stand side by side within it, so that their intervals do not overlap."""


def by_region(before: pd.DataFrame, title: str, after: pd.DataFrame | None = None, off: str = "") -> go.Figure:
    """From `Surprisals.profile`. With `after`, a second panel on the same scale shows the model with `off` off."""
    regions = before.drop_duplicates("region")
    places = {region: place for place, region in enumerate(regions["region"])}
    conditions = list(dict.fromkeys(before["condition"]))
    panels = {"y": before} if after is None else {"y": before, "y2": after}
    lines = [
        _line(rows[rows["condition"] == name], number, len(conditions), places, axis)
        for axis, rows in panels.items()
        for number, name in enumerate(conditions)
    ]
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    shapes = [
        shade | {"x0": places[name] - 0.5, "x1": places[name] + 0.5, "fillcolor": style.translucent(style.GREY, 0.15)}
        for name in regions["region"][regions["predicted"]]
    ]
    ticks = {"tickvals": list(places.values()), "ticktext": [style.text(label[:24]) for label in regions["label"]]}
    layout: dict[str, Any] = {"yaxis": style.axis("Surprisal (bits)", rangemode="tozero")}
    if after is not None:
        layout["yaxis"]["domain"] = [0.54, 1]
        layout["yaxis2"] = style.axis("Surprisal (bits)", domain=[0, 0.46], matches="y", rangemode="tozero")
        corner = {"xref": "paper", "yref": "paper", "x": 0, "xanchor": "left", "yanchor": "top", "showarrow": False}
        names = (("The whole model", 1), (f"With {style.text(off)} off", 0.46))
        layout["annotations"] = [corner | {"text": f"<b>{name}</b>", "y": top, "yshift": 10} for name, top in names]
    key = f"Means over {before['items'].max()} items, with 95% intervals. Predictions are about the shaded regions."
    return style.figure(
        lines,
        200 + 180 * len(panels),
        style.Saved(title, key, wide=len(places) > 5, height=120 + 150 * len(panels)),
        title=style.heading(title),
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom", "font": {"size": 12}},
        xaxis=style.axis(range=[-0.5, len(places) - 0.5], anchor=[*panels][-1], zeroline=False, **ticks),
        shapes=shapes,
        **layout,
    )


def _line(rows: pd.DataFrame, number: int, conditions: int, places: dict[str, int], axis: str) -> go.Scatter:
    colour, name = style.PALETTE[number % len(style.PALETTE)], style.text(rows["condition"].iloc[0])
    return go.Scatter(
        x=rows["region"].map(places) + _SPREAD * ((number + 0.5) / conditions - 0.5),
        y=rows["surprisal"],
        error_y={"array": rows["high"] - rows["surprisal"], "thickness": 1.2, "width": 2, "color": colour},
        yaxis=axis,
        name=name,
        legendgroup=name,
        showlegend=axis == "y",
        mode="lines+markers",
        line={"color": colour, "width": 1.5},
        marker={"symbol": _SYMBOLS[number % len(_SYMBOLS)], "size": 7},
        hovertemplate="%{y:.2f} bits",
    )
