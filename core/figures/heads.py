"""Maps of heads, ranked heads, and accuracy by paradigm."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.maps import HeadMap, Z
from ..heads import Mask
from . import style

SURVIVES = "in the top ten again when the classifier is trained with another seed"


def heatmap(
    values: HeadMap,
    title: str,
    *,
    limit: float | None = None,
    marked: Mask = (),
    symbol: str = "circle",
    mark_means: str = SURVIVES,
    chosen: int | None = None,
    label: str = "Value",
    height: int = 440,
) -> go.Figure:
    """Layers from the bottom up. A cell that cannot be told from zero is blank but for a dot; `marked` ones are ringed.

    `label` names the unit of the values.

    A heatmap reports no clicks, so the trace of dots lies over every cell and carries the hover text.
    """
    grid, cells = values.grid, values.frame()
    limit = limit or float(np.abs(values.values).max()) or 1.0
    hover = [
        f"Head {name}<br>{label} {value:+.4f}"
        + (f"<br>95% interval {value - Z * se:+.4f} to {value + Z * se:+.4f}" if se else "")
        + ("" if clear else "<br>Cannot be told from zero")
        for name, value, se, clear in zip(
            grid.names(range(grid.size)), values.values, values.se, values.clear, strict=True
        )
    ]
    steady = {"marker": {"opacity": 1}}
    traces = [
        go.Heatmap(
            z=np.where(values.clear, values.values, 0).reshape(grid.layers, grid.heads).tolist(),
            zmin=-limit,
            zmax=limit,
            colorscale=style.DIVERGING,
            colorbar={"thickness": 10, "outlinewidth": 0, "title": {"text": label, "side": "right"}},
            xgap=2,
            ygap=2,
            hoverinfo="skip",
        ),
        go.Scatter(
            x=cells["head"],
            y=cells["layer"],
            mode="markers",
            marker={"size": 4, "color": np.where(values.clear, "rgba(0,0,0,0)", style.GREY).tolist()},
            hovertext=hover,
            hoverinfo="text",
            hoverlabel={"bgcolor": "#31333f", "font": {"color": "white"}},
            selected=steady,
            unselected=steady,
        ),
    ]
    for colour, width in (("#111", 4), ("white", 1.5)):
        ring = {"size": 12, "symbol": symbol, "color": "rgba(0,0,0,0)", "line": {"color": colour, "width": width}}
        x, y = cells["head"][list(marked)], cells["layer"][list(marked)]
        traces.append(go.Scatter(x=x, y=y, mode="markers", marker=ring, hoverinfo="skip", unselected=steady))
    shapes = []
    if chosen is not None:
        layer, head = divmod(chosen, grid.heads)
        corners = {"x0": head - 0.5, "x1": head + 0.5, "y0": layer - 0.5, "y1": layer + 0.5}
        shapes.append({"type": "rect", "line": {"color": "#19a974", "width": 3}} | corners)
    plain = {"dtick": 1, "showgrid": False, "zeroline": False, "tickangle": 0}
    key = ["Orange is above zero, and blue below."]
    if not values.clear.all():
        key.append("A dot marks a head whose 95% interval includes zero." if values.se.any() else "A dot marks zero.")
    if marked:
        key.append(f"A {'ring' if symbol == 'circle' else symbol} marks a head that is {mark_means}.")
    if chosen is not None:
        key.append(f"The green frame is head {grid.name(chosen)}.")
    return style.figure(
        traces,
        max(height, 110 + 16 * grid.layers),
        style.Saved(title, " ".join(key), wide=grid.heads > 16, height=max(60 + 19 * grid.layers, 200)),
        title=style.heading(title),
        xaxis=style.axis("Head", range=[-0.5, grid.heads - 0.5], **plain),
        yaxis=style.axis("Layer", range=[-0.5, grid.layers - 0.5], **plain),
        shapes=shapes,
    )


def _bars(
    labels: Sequence[str],
    rows: pd.DataFrame,
    colours: Sequence[str],
    height: int,
    name: str,
    label: str,
    saved: style.Saved,
) -> go.Figure:
    bars = go.Bar(
        x=rows["value"],
        y=list(labels),
        orientation="h",
        marker_color=list(colours),
        error_x={"array": Z * rows["se"], "color": style.GREY, "thickness": 1.5, "width": 3},
        hovertemplate="%{y}: %{x:+.4f}<extra></extra>",
    )
    names = style.axis(name, type="category", autorange="reversed", dtick=1)
    return style.figure([bars], height, saved, xaxis=style.axis(label), yaxis=names)


def ranked(values: HeadMap, marked: Mask = (), count: int = 15, *, label: str) -> go.Figure:
    heads = values.ranking[:count]
    labels = [("◎ " if head in marked else "") + values.grid.name(head) for head in heads]
    colours = [
        (style.POSITIVE if values.values[head] > 0 else style.NEGATIVE) if values.clear[head] else style.GREY
        for head in heads
    ]
    key = "Lines are 95% intervals, and a bar is grey if its interval includes zero."
    if set(marked) & set(heads):
        key += f" ◎ marks a head that is {SURVIVES}."
    saved = style.Saved(f"The {len(heads)} strongest heads", key, height=290)
    return _bars(labels, values.frame().iloc[heads], colours, 390, "Head", label, saved)


def reliance(rows: pd.DataFrame, head: str, count: int = 12, *, label: str) -> go.Figure:
    rows = rows.head(count)
    key = "Lines are 95% intervals. Paradigms of one phenomenon share a colour."
    saved = style.Saved(f"The paradigms that rely most on head {head}", key, wide=True, height=260)
    colours = list(map(style.phenomenon_colour, rows["phenomenon"]))
    return _bars(style.titles(rows["paradigm"]), rows, colours, 320, "", label, saved)


def accuracy(rows: pd.DataFrame) -> go.Figure:
    """Each paradigm's accuracy with every head on, beside whichever other scores it has (the paper's Figure 4)."""
    names = style.titles(rows["paradigm"])
    traces = [
        go.Scatter(
            x=rows["accuracy"],
            y=names,
            mode="markers",
            name="True minimal pairs",
            marker={"size": 10, "color": list(map(style.phenomenon_colour, rows["phenomenon"]))},
            customdata=rows[["right", "pairs", "ties"]],
            hovertemplate="%{y}<br>%{customdata[0]} of %{customdata[1]} right; %{customdata[2]} ties<extra></extra>",
        )
    ]
    for column, name, symbol in (
        ("one_order_accuracy", "In one order", "line-ns"),
        ("permuted_accuracy", "The paper's permuted pairs", "x-thin"),
        ("bigram_accuracy", "Word bigrams alone", "diamond-open"),
    ):
        marker = {"size": 7, "symbol": symbol, "color": style.GREY, "line": {"color": style.GREY, "width": 1.5}}
        hover = "%{y}: %{x:.0%}"
        traces.append(
            go.Scatter(x=rows[column], y=names, mode="markers", name=name, marker=marker, hovertemplate=hover)
        )
    return style.figure(
        [trace for trace in traces if not np.isnan(trace.x).all()],
        110 + 18 * len(rows),
        style.Saved(
            "Accuracy with every head on",
            "Paradigms of one phenomenon share a colour.",
            wide=True,
            height=70 + 13 * len(rows),
        ),
        showlegend=True,
        legend=style.LEGEND_ABOVE,
        xaxis=style.axis(
            "Accuracy on the development pairs", tickformat=".0%", showgrid=True, autorangeoptions=style.SHARES
        ),
        yaxis=style.axis(type="category", range=[len(rows) - 0.5, -0.5], dtick=1),
    )
