"""The Clusters page's view that places the user's pairs among a study's."""

import numpy as np
import pandas as pd
import streamlit as st

from headscope.core.analysis.maps import TOP
from headscope.core.data.catalogue import title
from headscope.core.figures import clusters as figures
from headscope.core.figures.style import phenomenon_colour
from headscope.core.reports.methods import judged_by
from headscope.core.serving import questions
from headscope.core.studies.clustering import Grouping
from headscope.pages.widgets import cluster_map, text
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.suite_input import pick_suite

MOST_PARADIGMS, LISTED = 20, 5


def place(grouping: Grouping) -> None:
    text.caption(
        "Which of these constructions does the model treat yours like? Your pairs get a map from this study's own "
        f"judge ({judged_by(grouping.study)}). About 30 pairs to a paradigm are enough, and each takes some 20 seconds."
    )
    if not (suite := pick_suite(named=False)):
        return
    if len(suite.phenomena) > MOST_PARADIGMS:
        text.notice(f"This page places up to {MOST_PARADIGMS} paradigms at a time. `headscope place` takes any number.")
        return
    if grouping.study.settings.judge_kind.trained:
        suite.require_pairs()
    if st.button("Place my pairs", type="primary"):
        st.session_state["placing"] = suite.hash
    if st.session_state.get("placing") != suite.hash:
        return
    live = Live()
    asked = [questions.Placement(grouping.study, suite.paradigm(name), grouping.scaling) for name in suite.phenomena]

    def draw() -> None:
        done = [placed.table for placed in map(live.value, asked) if placed]
        live.status(asked, f"Mapping paradigm {len(done) + 1} of {len(asked)}…")
        for table in done:
            _neighbours(table)
        if len(done) == len(asked):
            _on_the_map(grouping, done)

    live.part(asked, draw)
    live.finish()


def _change(accuracy: float, margin_lost: float) -> str:
    return "–" if pd.isna(accuracy) else f"{text.points(accuracy)}; margin {text.margin_lost(1, 1 - margin_lost)}"


def _neighbours(table: pd.DataFrame) -> None:
    first = table.iloc[0]
    verdict = first["verdict"].replace("cannot tell: ", "Cannot tell: ", 1)
    if verdict.startswith("like "):
        verdict = f"The model treats it like {title(first['phenomenon'])}"
    right = round(first["accuracy"] * first["pairs"])
    text.finding(f"“{title(first['paradigm'])}”, with {right} of {first['pairs']} pairs right. {verdict}.")
    text.table(
        [
            "Nearest",
            "Similarity (95% interval)",
            f"Its top {TOP} heads off: your pairs",
            "Your top heads off: its pairs",
        ],
        [
            (
                text.swatch(phenomenon_colour(row["phenomenon"]), title(row["neighbour"])),
                f"{row['similarity']:.2f} ({row['low']:.2f} to {row['high']:.2f})",
                _change(row["their_heads_on_mine"], row["my_margin_lost"]),
                _change(row["my_heads_on_theirs"], row["their_margin_lost"]),
            )
            for row in table.head(LISTED).to_dict("records")
        ],
    )


def _on_the_map(grouping: Grouping, tables: list[pd.DataFrame]) -> None:
    points, method = grouping.plane()
    figure = figures.plane(grouping.table().assign(x=points[:, 0], y=points[:, 1]), "phenomenon", method)
    names, places = [table["paradigm"][0] for table in tables], np.array([grouping.near(table) for table in tables])
    cluster_map.chart("placement", grouping, figures.with_newcomers(figure, names, places), pd.concat(tables))
    text.caption(
        "A star stands among its three nearest paradigms, however weak the likeness, so go by the verdict. Changes are "
        "in points of accuracy, and the intervals come from resampling your pairs."
    )
