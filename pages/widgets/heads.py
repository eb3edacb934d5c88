"""The parts of the Heads page."""

from typing import Any

import numpy as np
import streamlit as st

from headscope.core.analysis.maps import TOP, HeadMap, Z, correlations, held_in_both
from headscope.core.data.catalogue import title
from headscope.core.data.suites import SUITES
from headscope.core.figures import heads as figures
from headscope.core.heads import Mask
from headscope.core.pipelines import results
from headscope.core.store.study import Study

from . import downloads, frame, text, url

DOTS = "A dot marks a value that cannot be told from zero."


def _map(study: Study, topic: str, special: bool, among: Study | None = None) -> HeadMap:
    maps = results.maps(study).only(results.maps(among or study).paradigms)
    return (maps.special if special else maps.mean)(maps.members(topic))


def clickable(name: str, study: Study, values: HeadMap, heading: str, **look: Any) -> None:
    """A map on which a click chooses the head in the URL."""
    # A new key after each click clears Plotly's selection, so that the same cell can be clicked again.
    key = f"map-{name}-{st.session_state.get('clicks', 0)}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points:
            st.query_params.update(head=study.grid.name(point["y"] * study.grid.heads + point["x"]), side="reliance")
        st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1

    figure = figures.heatmap(values, heading, **look)
    downloads.chart(name, figure, values.frame(), key=key, on_select=clicked, selection_mode="points")


def one_map(study: Study, topic: str, special: bool) -> None:
    values, sibling = _map(study, topic, special), results.sibling(study)
    left, right = st.columns(2, gap="medium")
    picture, notes = left.container(), left.container()
    held: Mask = ()
    note = DOTS
    with notes:
        if sibling and url.toggle("held", "Ring the heads that survive retraining", default=True):
            retrained = _map(sibling, topic, special, study)
            held = held_in_both(values, retrained)
            note += (
                f" {len(held)} of the top {TOP} heads are in the top {TOP} again when the classifier is trained with "
                f"another seed ({sibling.name}); the two maps correlate at "
                f"{correlations(values.values, retrained.values):.2f}."
            )
        text.caption(f"{frame.model_of(study)}; values from {SUITES[study.settings.suite].title}. {note}")
    chosen = None
    with right:
        if (
            url.switch("side", "Beside the map", {"ranked": "Strongest heads", "reliance": "Who relies on a head"})
            == "ranked"
        ):
            downloads.chart("ranked-heads", figures.ranked(values, held), values.frame().iloc[values.ranking])
        else:
            chosen = reliance(study, values)
        paradigm = results.maps(study).members(topic)[0]
        off = ",".join(study.grid.names(values.top() if chosen is None else [chosen]))
        label = f"Switch the top {TOP} off" if chosen is None else "Switch this head off"
        frame.link("Pruning", label, study=study.name, paradigm=paradigm, off=off)
    with picture:
        clickable("map", study, values, title(topic), marked=held, chosen=chosen)


def reliance(study: Study, values: HeadMap) -> int:
    names = study.grid.names(range(study.grid.size))
    options = {name: f"Head {name}" for name in names}
    head = names.index(url.select("head", "Head", options, names[values.ranking[0]], label_visibility="collapsed"))
    rows = results.maps(study).reliance(head)
    text.caption(
        f"Head {names[head]} is in the top {TOP} of {(rows['rank'] <= TOP).sum()} of {len(rows)} paradigms. "
        "These need it most:"
    )
    downloads.chart("reliance", figures.reliance(rows), rows)
    return head


def two_maps(study: Study, topic: str, other: str, special: bool) -> None:
    first, second = _map(study, topic, special), _map(study, other, special)
    difference = first.minus(second)
    limit = float(np.abs([first.values, second.values, difference.values]).max())
    shown = [
        ("first", first, title(topic)),
        ("second", second, title(other)),
        ("difference", difference, "First less second"),
    ]
    for column, (name, values, heading) in zip(st.columns(3), shown, strict=True):
        with column:
            clickable(f"{name}-map", study, values, heading, limit=limit, height=390)
    text.caption(
        f"{frame.model_of(study)}. The maps share one scale, and correlate at "
        f"{correlations(first.values, second.values):.2f}. {DOTS}"
    )
    if "head" in st.query_params:
        reliance(study, first)


def accuracy(study: Study) -> None:
    rows = results.accuracy(study)
    text.caption(
        f"With every head on, {frame.model_of(study)}, is right on {rows['accuracy'].mean():.1%} of held-out minimal "
        f"pairs, and on {rows['permuted_accuracy'].mean():.1%} in the paper's pairing. In {rows['ties'].sum()} pairs "
        "the model sees the same tokens twice; these ties count as wrong."
    )
    downloads.chart("accuracy", figures.accuracy(rows), rows)


def method(study: Study, members: list[str]) -> None:
    st.markdown(
        "A small classifier on top of the frozen model is shown two sentences and picks the grammatical one. A head's "
        "**value** is how much its accuracy rises when that head is switched on, averaged over random choices of the "
        "other heads, of which at least half are on. So 0.05 means five points of accuracy. Intervals cover both the "
        "sampling and the choice of sentences, one cell at a time: about one useless head in twenty will look coloured."
        "\n\nA few heads top nearly every list. **What is special here** subtracts the mean map of all other "
        "paradigms, scaled to fit this one."
    )
    settings, rows = study.settings, results.diagnostics(study)
    rows = rows[rows["paradigm"].isin(members)]
    text.caption(
        f"Model {settings.model}; estimator {settings.method}; smoothing width {settings.width}; seed {settings.seed}. "
        "As a check, the values should add up to a sum that is measured separately."
    )
    text.table(
        ["Paradigm", "Samples", "Sum of values", "Expected sum"],
        [
            (
                title(row["paradigm"]),
                row["samples"],
                f"{row['sum']:.2f}",
                f"{row['expected_sum']:.2f} ± {Z * row['sum_se']:.2f}",
            )
            for row in rows.to_dict("records")
        ],
    )
    downloads.save("diagnostics", rows)
