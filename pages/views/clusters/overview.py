"""The Clusters page's map, and the table that sums its clusters up."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from headscope.core.analysis.clusters import RUNS
from headscope.core.figures import clusters as figures
from headscope.core.figures.style import cluster_colour
from headscope.core.reports.methods import judged_by
from headscope.core.studies.clustering import Grouping
from headscope.pages.widgets import cluster_map, downloads, frame, text, url
from headscope.pages.widgets.text import Html

CHECKS = [
    ("retrained_overlap", "survives", "Overlap after retraining", text.tag("survives", "cool")),
    ("word_likeness", "words_explain", "Likeness in words", text.tag("words may explain it", "warm")),
]


def label(cluster: int, name: str) -> Html:
    return text.swatch(cluster_colour(cluster), f"{cluster} · {name}")


def _checked(figure: float, mark: str) -> Html:
    return text.tag("cannot see") if pd.isna(figure) else Html(f"{figure:z.2f} {mark}")


def _table(rows: pd.DataFrame) -> tuple[list[str], list[Sequence[object]]]:
    checks = [check for check in CHECKS if check[0] in rows]
    return ["Cluster", "Paradigms", "Firmness", *(heading for _, _, heading, _ in checks)], [
        (
            label(row["cluster"], row["name"]),
            row["paradigms"],
            f"{row['firmness']:.0%}",
            *(_checked(row[column], tag if row[mark] else "") for column, mark, _, tag in checks),
        )
        for row in rows.to_dict("records")
    ]


def summary(grouping: Grouping, rows: pd.DataFrame) -> None:
    text.table(*_table(rows))
    sibling = grouping.study.sibling(frame.studies().values())
    overlap = (
        f"Overlap: the members shared with the closest cluster under another training seed ({sibling.name}). "
        if sibling
        else ""
    )
    text.caption(
        f"Firmness: how often {RUNS} reruns of k-means keep the members together. {overlap}Likeness in words: whether "
        "the same words tell the members' good sentences from their bad ones; if so, the cluster may be about those "
        "words and not about grammar. A mark needs more than random groups of that size reach."
    )
    if caveat := grouping.words_caveat():
        text.caption(f"⚠ {caveat}")


def overview(grouping: Grouping) -> None:
    (points, method), table = grouping.plane(), grouping.overview(frame.studies().values())
    marks = table[["cluster", *(mark for mark in figures.MARKS if mark in table)]]
    rows = grouping.table().assign(x=points[:, 0], y=points[:, 1]).merge(marks, on="cluster")
    picture = st.container()
    by = url.switch("colour", "Colour by", {"cluster": "Colour by cluster", "phenomenon": "By phenomenon"})
    with picture:
        figure = figures.plane(rows, by, method)
        cluster_map.chart("cluster-map", grouping, figure, rows)
    text.caption(f"{figure.layout.meta['key']} {judged_by(grouping.study)}.")
    summary(grouping, table)
    downloads.save("clusters", table)
