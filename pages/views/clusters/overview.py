"""The Clusters page's map, and the table that sums its clusters up."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from headscope.core.analysis.clusters import MOST_CLUSTERS, RUNS
from headscope.core.figures import clusters as figures
from headscope.core.figures.style import cluster_colour
from headscope.core.reports.methods import judged_by
from headscope.core.seeds import digest
from headscope.core.studies.clustering import Grouping
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import access, cluster_map, downloads, frame, shortcut, text, url
from headscope.pages.widgets.assets import asset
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


def _drawing(grouping: Grouping, among: list[HeadStudy], by: str) -> tuple[go.Figure, pd.DataFrame, pd.DataFrame]:
    """The map, with a row for each paradigm and a row for each cluster."""
    (points, method), table = grouping.plane(), grouping.overview(among)
    marks = table[["cluster", *(mark for mark in figures.MARKS if mark in table)]]
    rows = grouping.table().assign(x=points[:, 0], y=points[:, 1]).merge(marks, on="cluster")
    return figures.plane(rows, by, method), rows, table


def overview(grouping: Grouping) -> None:
    among = list(frame.studies().values())
    with st.container(key="cluster-overview"):
        picture = st.container()
        by = url.switch("colour", "Colour by", {"cluster": "Colour by cluster", "phenomenon": "By phenomenon"})
        figure, rows, table = _drawing(grouping, among, by)
        with picture:
            cluster_map.chart("cluster-map", grouping, figure, rows)
        text.caption(f"{figure.layout.meta['key']} {judged_by(grouping.study)}.")
        summary(grouping, table)
        downloads.save("clusters", table)
    # With more paradigms, a guess at the next k would cost a second.
    if len(grouping.paradigms) <= MOST_CLUSTERS:
        _follow_slider(grouping, among, by)


def _follow_slider(grouping: Grouping, among: list[HeadStudy], by: str) -> None:
    study, is_owner = grouping.study, access.owner_check()
    context = digest(study.name, study.manifest.files, grouping.scaling, by)

    def reply(_: str, asked: Mapping[str, str]) -> str | None:
        if asked.get("context") != context or not (study.is_shared or is_owner()):
            return None
        figure, _rows, table = _drawing(replace(grouping, k=int(asked.get("k", ""))), among, by)
        parts = {".hs-key": cluster_map.key(figure), ".hs-table": text.table_markup(*_table(table))}
        return json.dumps({"traces": figure.to_dict()["data"], "parts": parts})

    if path := shortcut.offer(reply):
        component = st.components.v2.component("headscope_k", js=asset("k_ahead.js"))
        component(key="follow-k", data={"path": path, "context": context, "k": grouping.k})
