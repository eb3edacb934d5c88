"""The views of the Clusters page that explore."""

import pandas as pd
import streamlit as st

from headscope.core.analysis.clusters import RUNS
from headscope.core.analysis.maps import TOP
from headscope.core.data.catalogue import title
from headscope.core.figures import clusters as figures
from headscope.core.figures import heads
from headscope.core.figures.style import cluster_colour, phenomenon_colour
from headscope.core.pipelines import results
from headscope.core.pipelines.clustering import Grouping
from headscope.core.reports.methods import judged_by
from headscope.pages.widgets import downloads, frame, text, url
from headscope.pages.widgets.text import Html

ELBOW_REACH = 20
CHECKS = [
    ("retrained_overlap", "survives", "Overlap after retraining", text.tag("survives", "cool")),
    ("word_likeness", "words_explain", "Likeness in words", text.tag("words may explain it", "warm")),
]


def label(cluster: int, name: str) -> Html:
    return text.swatch(cluster_colour(cluster), f"{cluster} · {name}")


def _summary(grouping: Grouping, rows: pd.DataFrame) -> None:
    checks = [check for check in CHECKS if check[0] in rows]
    text.table(
        ["Cluster", "Paradigms", "Firmness", *(heading for _, _, heading, _ in checks)],
        [
            (
                label(row["cluster"], row["name"]),
                row["paradigms"],
                f"{row['firmness']:.0%}",
                *(Html(f"{row[column]:z.2f} " + tag * row[mark]) for column, mark, _, tag in checks),
            )
            for row in rows.to_dict("records")
        ],
    )
    sibling = results.sibling(grouping.study, among=frame.studies().values())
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


def overview(grouping: Grouping) -> None:
    points, method = grouping.plane()
    rows = grouping.table().assign(x=points[:, 0], y=points[:, 1])
    picture = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        by = url.switch("colour", "Colour by", {"cluster": "Colour by cluster", "phenomenon": "By phenomenon"})
        text.caption(
            f"Each point is a paradigm, with its cluster's number. {judged_by(grouping.study)}. "
            "Read nearness, not long distances."
        )
    with picture:
        downloads.chart("cluster-map", figures.plane(rows, by, method), rows)
    table = grouping.overview(frame.studies().values())
    _summary(grouping, table)
    downloads.save("clusters", table)


def inspect(grouping: Grouping) -> None:
    study, maps = grouping.study, grouping.maps
    options = {str(cluster): f"{cluster} · {name}" for cluster, name in grouping.names.items()}
    if st.query_params.get("cluster") not in options:  # Moving k may have merged it away.
        url.write("cluster", None)
    cluster = int(url.select("cluster", "Cluster", options, label_visibility="collapsed"))
    members = grouping.members(cluster)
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
        figure = heads.heatmap(mean, f"Mean map of cluster {cluster}", marked=telling, symbol="diamond", height=370)
        downloads.chart("cluster-heads", figure, mean.frame().assign(special=special.values))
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
        "similarity", figures.similarity(matrix, grouping.clusterings.points, grouping.maps.phenomena), table
    )


def choose_k(grouping: Grouping) -> None:
    rows = grouping.clusterings.elbow(max(ELBOW_REACH, grouping.k))
    charts = {
        "inertia": "Spread within clusters: look for a bend",
        "silhouette": "Separation of clusters: higher is better",
    }
    for column, (name, heading) in zip(st.columns(2), charts.items(), strict=True):
        with column:
            downloads.chart(name, figures.by_k(rows, name, heading, grouping.k), rows)
    text.caption(
        "The paper took k = 10 from the first curve. Where neither has a clear bend or peak, no k is the true one."
    )
