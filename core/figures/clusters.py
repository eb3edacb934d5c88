"""Clusters of paradigms."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.cluster_tests import inside_and_outside
from ..analysis.clusters import dendrogram
from ..arrays import Bools, Floats
from . import style

MARKS = {
    "survives": ("†", "The cluster survives retraining with another seed."),
    "words_explain": ("‡", "The words of its sentences may explain the cluster."),
}


def plane(rows: pd.DataFrame, by: str, method: str) -> go.Figure:
    """Paradigms at `x` and `y`, coloured by `cluster` or `phenomenon`. Each point shows its cluster's number.

    Where the rows have the columns `survives` and `words_explain`, the clusters' names carry those marks.
    """
    groups = defaultdict(list)
    for row in rows.sort_values(by, kind="stable").to_dict("records"):
        groups[row[by]].append(row)
    traces = []
    for group in groups.values():
        cluster, name, phenomenon = (group[0][column] for column in ("cluster", "name", "phenomenon"))
        colour = style.cluster_colour(cluster) if by == "cluster" else style.phenomenon_colour(phenomenon)
        marks = "".join(f" {sign}" for column, (sign, _) in MARKS.items() if group[0].get(column))
        traces.append(
            {
                "type": "scatter",
                "x": [row["x"] for row in group],
                "y": [row["y"] for row in group],
                "name": f"{cluster} · {style.text(name)}{marks}" if by == "cluster" else style.titles([phenomenon])[0],
                "mode": "markers+text",
                "text": [str(row["cluster"]) for row in group],
                "textfont": {"color": "white", "size": 10},
                "marker": {"size": 18, "color": colour},
                "hovertext": [
                    "<br>".join([*style.titles([row["paradigm"], row["phenomenon"]]), f"Cluster {row['cluster']}"])
                    for row in group
                ],
                "hoverinfo": "text",
            }
        )
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    key = ["Each point is a paradigm, with its cluster's number. Read nearness, not long distances."]
    key += [
        " ".join(mark) for column, mark in MARKS.items() if by == "cluster" and column in rows and rows[column].any()
    ]
    saved = style.Saved(f"Paradigms with similar maps, coloured by {by}", " ".join(key), wide=True)
    return style.figure(
        traces,
        420,
        saved,
        showlegend=True,
        xaxis=style.axis(f"{method} 1", **bare),
        yaxis=style.axis(f"{method} 2", **bare),
    )


def with_newcomers(figure: go.Figure, names: Sequence[str], points: Floats) -> go.Figure:
    """Stars for the user's paradigms on a `plane`."""
    marker = {"symbol": "star", "size": 26, "color": "#ffd400", "line": {"color": "#111", "width": 1.5}}
    labels = {"text": [f"<b>{style.text(name)}</b>" for name in names], "textposition": "top center", "name": "Yours"}
    key = f"{figure.layout.meta['key']} A star is one of your paradigms, placed among its three nearest."
    return figure.update_layout(meta=figure.layout.meta | {"key": key}).add_scatter(
        x=points[:, 0], y=points[:, 1], mode="markers+text", marker=marker, hoverinfo="text", **labels
    )


def by_k(rows: pd.DataFrame, column: str, title: str, k: int) -> go.Figure:
    line = go.Scatter(
        x=rows["k"],
        y=rows[column],
        mode="lines+markers",
        line_color=style.NEGATIVE,
        marker={
            "size": np.where(rows["k"] == k, 14, 6),
            "color": np.where(rows["k"] == k, style.POSITIVE, style.NEGATIVE),
        },
        hovertemplate="k = %{x}: %{y:.3f}<extra></extra>",
    )
    return style.figure(
        [line],
        380,
        style.Saved(title, f"The large point is k = {k}.", height=240),
        title=style.heading(title),
        xaxis=style.axis("Number of clusters, k"),
        yaxis=style.axis(column.title()),
    )


def similarity(matrix: Floats, points: Floats, phenomena: Mapping[str, str]) -> go.Figure:
    """Correlations between paradigms, in the order of Ward's tree, which is drawn to the right."""
    order, places, heights = dendrogram(points)
    names = [style.titles(phenomena)[row] for row in order]
    colours = [style.phenomenon_colour(list(phenomena.values())[row]) for row in order]
    rows = np.arange(len(order))
    cells = go.Heatmap(
        z=matrix[np.ix_(order, order)].tolist(),
        x=names,
        zmin=-1,
        zmax=1,
        colorscale=style.DIVERGING,
        colorbar={"thickness": 10, "outlinewidth": 0, "len": 0.4, "title": "r"},
        hovertemplate="%{y}<br>%{x}<br>r = %{z:.2f}<extra></extra>",
    )
    gaps = ((0, 0), (0, 1))
    tree = go.Scatter(
        x=np.pad(heights, gaps, constant_values=np.nan).ravel(),
        y=np.pad(places, gaps, constant_values=np.nan).ravel(),
        xaxis="x2",
        mode="lines",
        line={"color": style.GREY, "width": 1},
        hoverinfo="skip",
    )
    leaves = go.Scatter(
        x=np.zeros(len(order)),
        y=rows,
        xaxis="x2",
        mode="markers",
        marker={"color": colours, "size": 10, "symbol": "square"},
        hovertext=[style.titles(phenomena.values())[row] for row in order],
        hoverinfo="text",
    )
    bare = {"showgrid": False, "zeroline": False}
    return style.figure(
        [cells, tree, leaves],
        100 + 13 * len(order) + 100 * (len(order) < 15),
        style.Saved(
            "How alike the paradigms' maps are",
            "Each cell is the correlation of two scaled maps. The tree joins the most alike first, and paradigms of "
            "one phenomenon have squares of one colour.",
            wide=True,
            height=max(60 + 12 * len(order), 240),
        ),
        xaxis=style.axis("The same paradigms, in the same order", domain=[0, 0.8], showticklabels=False, **bare),
        xaxis2=style.axis("Ward's tree", domain=[0.8, 1], showticklabels=False, **bare),
        yaxis=style.axis(tickvals=rows, ticktext=names, tickfont={"size": 11}, range=[len(order) - 0.5, -0.5], **bare),
    )


def inside_outside(deltas: Floats, groups: Mapping[int, Bools], names: Mapping[int, str]) -> go.Figure:
    """The paper's Figure 5."""
    sides = {cluster: inside_and_outside(deltas, members) for cluster, members in groups.items()}
    boxes = [
        go.Box(
            x=[cluster for cluster, both in sides.items() for _ in both[side]],
            y=np.concatenate([both[side] for both in sides.values()]),
            name=name,
            marker={"color": colour, "size": 3},
            boxmean=True,
        )
        for side, (name, colour) in enumerate(
            [("On the cluster's own paradigms", style.POSITIVE), ("On all other paradigms", style.GREY)]
        )
    ]
    labels = [f"{cluster} · {style.text(names[cluster]).split(' + ')[0]}" for cluster in groups]
    return style.figure(
        boxes,
        400,
        style.Saved(
            "What a cluster's top heads cost inside and outside it",
            "Boxes show the quartiles and the median, and dashed lines the mean.",
            wide=True,
        ),
        boxmode="group",
        showlegend=True,
        legend=style.LEGEND_ABOVE,
        xaxis=style.axis("Masks from this cluster", type="category", tickvals=list(groups), ticktext=labels),
        yaxis=style.axis("Change in accuracy", tickformat="+.0%", autorangeoptions={"clipmin": -1.03, "clipmax": 1.03}),
    )


def flows(rows: pd.DataFrame, studies: Sequence[str]) -> go.Figure:
    """How the members of one study's clusters (left) spread over another's (right)."""
    left = dict(sorted(zip(rows["cluster"], rows["name"], strict=True)))
    right = dict(sorted(zip(rows["other_cluster"], rows["other_name"], strict=True)))
    matches = dict(zip(rows["other_cluster"], rows["other_matches"], strict=True))
    links = rows.groupby(["cluster", "other_cluster"])["paradigm"].agg(list).reset_index()
    diagram = go.Sankey(
        node={
            "label": [f"{cluster} · {style.text(name)}" for side in (left, right) for cluster, name in side.items()],
            "color": [style.cluster_colour(cluster) for cluster in [*left, *map(matches.__getitem__, right)]],
            "line": {"width": 0},
            "pad": 10,
            "hovertemplate": "%{label}: %{value:d} paradigms<extra></extra>",
        },
        link={
            "source": [list(left).index(cluster) for cluster in links["cluster"]],
            "target": [len(left) + list(right).index(cluster) for cluster in links["other_cluster"]],
            "value": [len(names) for names in links["paradigm"]],
            "color": [style.translucent(style.cluster_colour(cluster), 0.3) for cluster in links["cluster"]],
            "customdata": ["<br>".join(style.titles(names)) for names in links["paradigm"]],
            "hovertemplate": "%{customdata}<extra></extra>",
        },
        textfont={"size": 13, "shadow": "none"},
    )
    title = f"Clusters of {studies[0]} (left) and {studies[1]} (right)"
    saved = style.Saved(title, "A band's width is the number of paradigms that two clusters share.", wide=True)
    return style.figure([diagram], max(480, 22 * len(left)), saved, title=style.heading(title))
