"""The parts of the Heads page."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from headscope.core.ablation import WAYS_OFF
from headscope.core.analysis.maps import TOP, HeadMap, Maps, Z, correlations, held_in_both
from headscope.core.analysis.specificity import MARGIN
from headscope.core.data.catalogue import title
from headscope.core.data.suites import title_of
from headscope.core.errors import HeadscopeError
from headscope.core.figures import heads as figures
from headscope.core.heads import NO_HEADS, Mask
from headscope.core.reports.methods import judged_by, paragraph
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import downloads, frame, jobs, references, text, url
from headscope.pages.widgets.topics import Choice

from .profile import what_it_does

DOTS = "A dot marks a value that cannot be told from zero."


def _map(maps: Maps, topic: Choice, special: bool) -> HeadMap:
    return maps.combined(maps.weights(topic.members, special))


def _heading(topic: Choice, special: bool) -> str:
    return f"Special to: {topic.label}" if special else topic.label


def _table(values: HeadMap, held: Mask | None) -> pd.DataFrame:
    """A map's numbers, with its dots and its rings."""
    table = values.frame().assign(clear_of_zero=values.clear)
    return table if held is None else table.assign(survives_retraining=table.index.isin(held))


def _survivors(study: HeadStudy, topics: list[Choice], special: bool) -> tuple[Sequence[Mask | None], str]:
    """For each topic, the heads to ring, or None if there is no second run to ask; and a note on the first."""
    maps = study.maps()
    # What is special to a paradigm depends on all the others.
    needed = maps.paradigms if special else [*topic.members for topic in topics]
    sibling = study.sibling(frame.studies().values(), needed)
    if not sibling:
        jobs.offer_sibling(study)
    if not sibling or not url.toggle("held", "Ring the heads that survive retraining", default=True):
        return [None] * len(topics), ""
    retrained = sibling.maps().only(list(dict.fromkeys(needed)))
    both = [(_map(maps, topic, special), _map(retrained, topic, special)) for topic in topics]
    held = [held_in_both(*each) for each in both]
    return held, (
        f"Ringed: the heads that are in the top {TOP} again when the classifier is trained with another seed "
        f"({sibling.name}). For “{topics[0].title}” that is {len(held[0])}, and the two runs' maps correlate at "
        f"{correlations(*(each.values for each in both[0])):.2f}."
    )


def clickable(name: str, study: HeadStudy, figure: go.Figure, table: pd.DataFrame) -> None:
    """A map on which a click chooses the head in the URL."""
    # A new key after each click clears Plotly's selection, so that the same cell can be clicked again.
    key = f"map-{name}-{st.session_state.get('clicks', 0)}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points:
            url.change({"head": study.grid.name(point["y"] * study.grid.heads + point["x"]), "side": "reliance"})
        st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1

    downloads.chart(name, figure, table, key=key, on_select=clicked)


def one_map(study: HeadStudy, topic: Choice, special: bool) -> None:
    values = _map(study.maps(), topic, special)
    left, right = st.columns(2, gap="medium")
    picture, notes = left.container(), left.container()
    with notes:
        (held,), note = _survivors(study, [topic], special)
        text.caption(f"{judged_by(study)}; values from {title_of(study.settings.suite)}. {DOTS} {note}")
    chosen, heading = None, _heading(topic, special)
    with right:
        sides = {"ranked": "Strongest heads", "reliance": "One head: who needs it, and what it does"}
        if url.switch("side", "Beside the map", sides) == "ranked":
            figure = figures.ranked(values, held or NO_HEADS, label=frame.unit(study))
            downloads.chart("ranked-heads", figure, _table(values, held).iloc[values.ranking], f"{heading}.")
        else:
            chosen = reliance(study, values)
        paradigm = topic.members[0]
        off = ",".join(study.grid.names(values.top() if chosen is None else [chosen]))
        label = f"Switch the top {TOP} off" if chosen is None else "Switch this head off"
        frame.link("Pruning", label, study=study.name, paradigm=paradigm, off=off)
    with picture:
        figure = figures.heatmap(values, heading, label=frame.unit(study), marked=held or NO_HEADS, chosen=chosen)
        clickable("map", study, figure, _table(values, held))
    if chosen is not None:
        what_it_does(study, chosen)


def reliance(study: HeadStudy, values: HeadMap) -> int:
    names = study.grid.names(range(study.grid.size))
    options = {name: f"Head {name}" for name in names}
    head = names.index(url.select("head", "Head", options, names[values.ranking[0]], label_visibility="collapsed"))
    rows = study.maps().reliance(head)
    text.caption(
        f"Head {names[head]} is in the top {TOP} of {(rows['rank'] <= TOP).sum()} of {len(rows)} paradigms. "
        "These need it most:"
    )
    downloads.chart("reliance", figures.reliance(rows, names[head], label=frame.unit(study)), rows)
    return head


def two_topics(study: HeadStudy, topic: Choice, other: Choice, special: bool) -> None:
    maps = study.maps()
    weights = [maps.weights(each.members, special) for each in (topic, other)]
    first, second, difference = map(maps.combined, [*weights, weights[0] - weights[1]])
    limit = float(np.abs([first.values, second.values, difference.values]).max())
    columns = st.columns(3)
    held, note = _survivors(study, [topic, other], special)
    headings = [_heading(topic, special), _heading(other, special)]
    shown = [
        ("first", first, headings[0], held[0]),
        ("second", second, headings[1], held[1]),
        ("difference", difference, " minus ".join(headings), None),
    ]
    for column, (name, values, heading, marked) in zip(columns, shown, strict=True):
        figure = figures.heatmap(
            values, heading, label=frame.unit(study), limit=limit, marked=marked or NO_HEADS, height=390
        )
        with column:
            clickable(f"{name}-map", study, figure, _table(values, marked))
    text.caption(
        f"{judged_by(study)}. The maps share one scale, and correlate at "
        f"{correlations(first.values, second.values):.2f}. {DOTS} {note}"
    )
    if "head" in st.query_params:
        reliance(study, first)


def _why_no_difference(study: HeadStudy, other: HeadStudy) -> str:
    """Empty if one study's values can be subtracted from the other's."""
    if study.grid != other.grid:
        return "The models have different numbers of layers or heads, so there is no difference to draw."
    if len({(each.settings.game, each.settings.judge) for each in (study, other)}) > 1:
        return "The studies measure a head's value differently, so each map has its own scale and none is subtracted."
    return ""


def two_studies(study: HeadStudy, topic: Choice, other_study: HeadStudy, other: Choice | None, special: bool) -> None:
    """`topic` in one study, beside `other` in another. With no `other`, it is the same topic in both."""
    if other is None:
        shared = [name for name in topic.members if name in other_study.maps().phenomena]
        if not shared:
            raise HeadscopeError(f"{other_study.name} has no map of “{topic.title}”.", "Choose one under Compare with.")
        if shared != topic.members:
            text.caption(f"Both maps are of the paradigms that the two studies share ({len(shared)}).")
        topic = other = replace(topic, members=shared)
    first, second = _map(study.maps(), topic, special), _map(other_study.maps(), other, special)
    headings = [f"{study.name}: {_heading(topic, special)}", f"{other_study.name}: {_heading(other, special)}"]
    shown = [("first", first, headings[0], [study]), ("second", second, headings[1], [other_study])]
    limit, note = None, _why_no_difference(study, other_study)
    if not note:
        difference = HeadMap(study.grid, first.values - second.values, np.hypot(first.se, second.se))
        shown.append(("difference", difference, " minus ".join(headings), [study, other_study]))
        limit = float(np.abs([first.values, second.values, difference.values]).max())
        note = f"The maps share one scale, and correlate at {correlations(first.values, second.values):.2f}."
        if study.settings.weights_sha256 != other_study.settings.weights_sha256:
            note += " These are different models, so heads with the same number need not have the same job."
    for column, (name, values, heading, sources) in zip(st.columns(len(shown)), shown, strict=True):
        figure = figures.heatmap(values, heading, label=frame.unit(sources[0]), limit=limit, height=390)
        with column:
            downloads.chart(f"{name}-map", figure, _table(values, None), sources=sources)
    text.caption(f"{study.name}: {judged_by(study)}. {other_study.name}: {judged_by(other_study)}. {note} {DOTS}")


def accuracy(study: HeadStudy) -> None:
    rows = study.accuracy()
    measures = {
        "accuracy": "It is right on {} of the pairs that were kept back from the maps.",
        "one_order_accuracy": "Its one-order accuracy, when it sees each pair in one order as in the paper, is {}.",
        "permuted_accuracy": "When each good sentence meets another pair's bad one, as in its training, it gets {}.",
        "bigram_accuracy": "A model of word bigrams alone, trained on the same pairs, gets {}.",
    }
    if not study.diagnostics()["split"].all():
        measures["accuracy"] = "It is right on {} of the pairs."
    notes = [f"This is {judged_by(study)}, with every head on."]
    notes += [words.format(f"{rows[name].mean():.1%}") for name, words in measures.items() if rows[name].notna().all()]
    notes.append(f"Ties, where it reads the same tokens twice, count as wrong: {rows['ties'].sum()} here.")
    if is_fair := rows["accuracy"].notna().all():
        notes.append(f"Coin tosses, where it has no preference, count as half right: {rows['tosses'].sum()} here.")
    text.caption(" ".join(notes))
    if not is_fair:
        jobs.offer_resume(study)
    downloads.chart("paradigm-accuracy", figures.accuracy(rows), rows)


def _what_a_value_is(study: HeadStudy) -> str:
    game = study.settings.game
    judge = "The untouched model is right when it finds the grammatical sentence the more probable of the two."
    if study.settings.training:
        judge = "The model was lightly fine-tuned, in every head, to pick the grammatical one of two sentences."
        if game.is_papers:
            judge += " As in the paper, each good sentence here meets *another* pair's bad one, in one order."
    credit, unit = "the margin", MARGIN
    if game.is_papers:
        credit = "smoothed accuracy" if game.width else "accuracy"
        unit = f"A value of 0.05 means five points more {'confidence in the right answer' if game.width else credit}."
    return (
        f"{judge} A head's **value** is how much it adds to {credit} when it is switched on, averaged over random "
        f"choices of the other heads, of which at least half are on. Heads that are off give {WAYS_OFF[game.off]}. "
        f"{unit}"
    )


def method(study: HeadStudy, members: list[str]) -> None:
    st.markdown(
        f"{_what_a_value_is(study)}"
        "\n\nIntervals cover both the sampling and the choice of sentences, one cell at a time: about one useless head "
        "in twenty will look coloured."
        "\n\nA few heads top nearly every list. **What is special here** subtracts the mean map of all other "
        "paradigms, scaled to fit this one."
    )
    rows = study.diagnostics()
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
    references.show(study)
