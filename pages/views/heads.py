"""The parts of the Heads page."""

from typing import Any

import numpy as np
import streamlit as st

from headscope.core.analysis.maps import TOP, HeadMap, Maps, Z, correlations, held_in_both
from headscope.core.data.catalogue import title
from headscope.core.data.suites import title_of
from headscope.core.figures import heads as figures
from headscope.core.heads import NO_HEADS, Mask
from headscope.core.pipelines import results
from headscope.core.reports.methods import judged_by, paragraph
from headscope.core.store.study import Study
from headscope.pages.widgets import downloads, frame, jobs, text, url

DOTS = "A dot marks a value that cannot be told from zero."


def _map(maps: Maps, topic: str, special: bool) -> HeadMap:
    return maps.combined(maps.weights(maps.members(topic), special))


def _heading(topic: str, special: bool) -> str:
    return "Special to: " * special + title(topic)


def _survivors(study: Study, topics: list[str], special: bool) -> tuple[list[Mask], str]:
    """For each topic, the heads to ring; and a note on the first."""
    maps = results.maps(study)
    # What is special to a paradigm depends on all the others.
    needed = maps.paradigms if special else [name for topic in topics for name in maps.members(topic)]
    sibling = results.sibling(study, needed, frame.studies().values())
    if not sibling:
        jobs.offer_sibling(study)
    if not sibling or not url.toggle("held", "Ring the heads that survive retraining", default=True):
        return [NO_HEADS] * len(topics), ""
    retrained = results.maps(sibling).only(list(dict.fromkeys(needed)))
    both = [(_map(maps, topic, special), _map(retrained, topic, special)) for topic in topics]
    held = [held_in_both(*each) for each in both]
    return held, (
        f"Ringed: the heads that are in the top {TOP} again when the classifier is trained with another seed "
        f"({sibling.name}). For “{title(topics[0])}” that is {len(held[0])}, and the two runs' maps correlate at "
        f"{correlations(*(each.values for each in both[0])):.2f}."
    )


def clickable(name: str, study: Study, values: HeadMap, heading: str, **look: Any) -> None:
    """A map on which a click chooses the head in the URL."""
    # A new key after each click clears Plotly's selection, so that the same cell can be clicked again.
    key = f"map-{name}-{st.session_state.get('clicks', 0)}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points:
            url.write("head", study.grid.name(point["y"] * study.grid.heads + point["x"]))
            url.write("side", "reliance")
        st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1

    figure = figures.heatmap(values, heading, **look)
    downloads.chart(name, figure, values.frame(), key=key, on_select=clicked, selection_mode="points")


def one_map(study: Study, topic: str, special: bool) -> None:
    values = _map(results.maps(study), topic, special)
    left, right = st.columns(2, gap="medium")
    picture, notes = left.container(), left.container()
    with notes:
        (held,), note = _survivors(study, [topic], special)
        text.caption(f"{judged_by(study)}; values from {title_of(study.settings.suite)}. {DOTS} {note}")
    chosen = None
    with right:
        sides = {"ranked": "Strongest heads", "reliance": "Who relies on a head"}
        if url.switch("side", "Beside the map", sides) == "ranked":
            downloads.chart("ranked-heads", figures.ranked(values, held), values.frame().iloc[values.ranking])
        else:
            chosen = reliance(study, values)
        paradigm = results.maps(study).members(topic)[0]
        off = ",".join(study.grid.names(values.top() if chosen is None else [chosen]))
        label = f"Switch the top {TOP} off" if chosen is None else "Switch this head off"
        frame.link("Pruning", label, study=study.name, paradigm=paradigm, off=off)
    with picture:
        clickable("map", study, values, _heading(topic, special), marked=held, chosen=chosen)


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
    maps = results.maps(study)
    weights = [maps.weights(maps.members(each), special) for each in (topic, other)]
    first, second, difference = map(maps.combined, [*weights, weights[0] - weights[1]])
    limit = float(np.abs([first.values, second.values, difference.values]).max())
    columns = st.columns(3)
    held, note = _survivors(study, [topic, other], special)
    shown = [
        ("first", first, _heading(topic, special), held[0]),
        ("second", second, _heading(other, special), held[1]),
        ("difference", difference, "First less second", NO_HEADS),
    ]
    for column, (name, values, heading, marked) in zip(columns, shown, strict=True):
        with column:
            clickable(f"{name}-map", study, values, heading, limit=limit, marked=marked, height=390)
    text.caption(
        f"{judged_by(study)}. The maps share one scale, and correlate at "
        f"{correlations(first.values, second.values):.2f}. {DOTS} {note}"
    )
    if "head" in st.query_params:
        reliance(study, first)


def accuracy(study: Study) -> None:
    rows = results.accuracy(study)
    permuted = (
        f", and on {rows['permuted_accuracy'].mean():.1%} when, as in the paper, each good sentence meets another "
        "pair's bad one"
    )
    text.caption(
        f"With every head on, {judged_by(study)}, is right on {rows['accuracy'].mean():.1%} of the development pairs"
        f"{permuted * bool(study.settings.training)}. Ties, where the model sees the same tokens twice, count as "
        f"wrong: {rows['ties'].sum()} here."
    )
    downloads.chart("accuracy", figures.accuracy(rows), rows)


def method(study: Study, members: list[str]) -> None:
    judge = "The untouched model is right when it finds the grammatical sentence the more probable of the two."
    if study.settings.training:
        judge = (
            "The model was lightly fine-tuned, in every head, to pick the grammatical one of two sentences. As in the "
            "paper, each good sentence here meets *another* pair's bad one."
        )
    st.markdown(
        f"{judge} A head's **value** is how much better it does when that head is switched on, averaged over random "
        "choices of the other heads, of which at least half are on. At the default smoothing, 0.05 means five points "
        "more confidence in the right answer."
        "\n\nIntervals cover both the sampling and the choice of sentences, one cell at a time: about one useless head "
        "in twenty will look coloured."
        "\n\nA few heads top nearly every list. **What is special here** subtracts the mean map of all other "
        "paradigms, scaled to fit this one."
    )
    rows = results.diagnostics(study)
    rows = rows[rows["paradigm"].isin(members)]
    text.caption(f"{paragraph(study)} As a check, the values should add up to a sum that is measured separately.")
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
