"""The views of the Clusters page that explore."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from headscope.core.analysis.clusters import RUNS
from headscope.core.analysis.maps import TOP
from headscope.core.data.catalogue import title
from headscope.core.figures import clusters as figures
from headscope.core.figures import heads
from headscope.core.figures.style import cluster_colour, phenomenon_colour
from headscope.core.reports.methods import judged_by
from headscope.core.studies.clustering import Grouping
from headscope.pages.widgets import cluster_map, downloads, frame, text, url
from headscope.pages.widgets.text import Html

ELBOW_REACH = 20
CHECKS = [
    ("retrained_overlap", "survives", "Overlap after retraining", text.tag("survives", "cool")),
    ("word_likeness", "words_explain", "Likeness in words", text.tag("words may explain it", "warm")),
]


@dataclass(frozen=True)
class _OpenCluster:
    study: str
    name: str
    members: list[str]


def label(cluster: int, name: str) -> Html:
    return text.swatch(cluster_colour(cluster), f"{cluster} · {name}")


def _checked(figure: float, mark: str) -> Html:
    return text.tag("cannot see") if pd.isna(figure) else Html(f"{figure:z.2f} {mark}")


def _summary(grouping: Grouping, rows: pd.DataFrame) -> None:
    checks = [check for check in CHECKS if check[0] in rows]
    text.table(
        ["Cluster", "Paradigms", "Firmness", *(heading for _, _, heading, _ in checks)],
        [
            (
                label(row["cluster"], row["name"]),
                row["paradigms"],
                f"{row['firmness']:.0%}",
                *(_checked(row[column], tag if row[mark] else "") for column, mark, _, tag in checks),
            )
            for row in rows.to_dict("records")
        ],
    )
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
    points, method = grouping.plane()
    table = grouping.overview(frame.studies().values())
    marks = table[["cluster", *(mark for mark in figures.MARKS if mark in table)]]
    rows = grouping.table().assign(x=points[:, 0], y=points[:, 1]).merge(marks, on="cluster")
    picture = st.container()
    by = url.switch("colour", "Colour by", {"cluster": "Colour by cluster", "phenomenon": "By phenomenon"})
    with picture:
        figure = figures.plane(rows, by, method)
        cluster_map.chart("cluster-map", grouping, figure, rows)
    text.caption(f"{figure.layout.meta['key']} {judged_by(grouping.study)}.")
    _summary(grouping, table)
    downloads.save("clusters", table)


def _follow_open_cluster(grouping: Grouping) -> bool:
    """Clusters are numbered afresh for each k and scaling, so keep to the open one's members and not to its number."""
    before = st.session_state.get("open cluster")
    moved = {"k", "scaling"} & url.just_changed()
    if not (before and moved and before.study == grouping.study.name):
        return False
    kept = {cluster: len(set(before.members) & set(grouping.members(cluster))) for cluster in grouping.groups}
    cluster = max(kept, key=kept.__getitem__)
    url.write("cluster", cluster)
    if grouping.members(cluster) != before.members:
        text.caption(
            f"The clusters have changed. This one holds {kept[cluster]} of the {len(before.members)} paradigms of "
            f"“{before.name}”, which you had open."
        )
    return True


def inspect(grouping: Grouping) -> None:
    study, maps = grouping.study, grouping.maps
    options = {str(cluster): f"{cluster} · {name}" for cluster, name in grouping.names.items()}
    with st.container():
        followed = _follow_open_cluster(grouping)
    cluster = int(url.select("cluster", "Cluster", options, label_visibility="collapsed"))
    members = grouping.members(cluster)
    if not followed:
        st.session_state["open cluster"] = _OpenCluster(study.name, grouping.names[cluster], members)
    rows = grouping.table()[grouping.groups[cluster]]
    special = maps.special(members)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        pairs, note = text.examples(study, members, 1)
        text.table(
            ["Member", "Example", "Firmness"],
            [
                (text.swatch(phenomenon_colour(maps.phenomena[member]), name), pair, f"{firmness:.0%}")
                for member, (name, pair), firmness in zip(members, pairs, rows["firmness"], strict=True)
            ],
        )
        text.caption(note)
        downloads.save("members", rows)
        _summary(grouping, grouping.overview(frame.studies().values()).query("cluster == @cluster"))
    with right:
        mean = maps.mean(members)
        apart = special.clear & (special.values > 0) & (grouping.k > 1)
        telling = tuple(int(head) for head in special.ranking[:TOP] if apart[head])
        figure = heads.heatmap(
            mean,
            f"Mean map of cluster {options[str(cluster)]}",
            label=frame.unit(study),
            marked=telling,
            symbol="diamond",
            mark_means="more valuable to this cluster than to the other paradigms",
            height=370,
        )
        subject = f"Members: {'; '.join(map(title, members))}. {cluster_map.subject(grouping)}"
        downloads.chart("cluster-heads", figure, mean.frame().assign(special=special.values), subject)
        if telling:
            names = study.grid.names(telling)
            text.caption(f"Diamonds mark the heads that set it apart, strongest first: {', '.join(names)}.")
            firmest = members[int(rows["firmness"].argmax())]
            frame.link(
                "Pruning",
                "Switch these heads off",
                study=study.name,
                paradigm=firmest,
                off=",".join(names),
                view="others",
            )
        else:
            text.caption("No head sets this cluster apart from other paradigms.")


def similarity(grouping: Grouping) -> None:
    matrix = grouping.similarity()
    text.caption(
        "How alike each two paradigms' scaled maps are. The tree joins the most alike first, and does not depend on k; "
        f"its squares show the phenomena. {judged_by(grouping.study)}."
    )
    names = [title(name) for name in grouping.paradigms]
    table = pd.DataFrame(matrix, pd.Index(names, name="" if "paradigm" in names else "paradigm"), names).reset_index()
    downloads.chart(
        "similarity",
        figures.similarity(matrix, grouping.clusterings.points, grouping.maps.phenomena),
        table,
        cluster_map.subject(grouping),
    )


def choose_k(grouping: Grouping) -> None:
    rows = grouping.clusterings.elbow(ELBOW_REACH, grouping.k)
    charts = {
        "inertia": "Spread within clusters: look for a bend",
        "silhouette": "Separation of clusters: higher is better",
    }
    for column, (name, heading) in zip(st.columns(2), charts.items(), strict=True):
        with column:
            downloads.chart(name, figures.by_k(rows, name, heading, grouping.k), rows, cluster_map.subject(grouping))
    text.caption(
        "The paper took k = 10 from the first curve. Where neither has a clear bend or peak, no k is the true one."
    )
