"""Heads: the map of a paradigm or a phenomenon."""

import streamlit as st

from headscope.core.data.catalogue import description
from headscope.pages.views import heads
from headscope.pages.widgets import downloads, frame, text, topics, url

with frame.page("Heads"):
    columns = st.columns(4, vertical_alignment="bottom")
    with columns[0]:
        study = frame.pick_study()
    maps = study.maps()
    with columns[1]:
        topic = topics.pick_topic(topics.of(maps))
    with columns[3]:
        others = {name: words for name, words in frame.titles(frame.studies()).items() if name != study.name}
        other_study = frame.studies()[url.select("other", "In study", {study.name: "This one"} | others)]
    other_maps = other_study.maps()
    with columns[2]:
        none = "Nothing" if other_study == study else "The same"
        other = topics.pick("compare", "Compare with", topics.of(other_maps), none)
    introduction, choice = st.columns([3, 1], vertical_alignment="center")
    with choice:
        kinds = {"raw": "Raw map"}
        if min(len(maps.paradigms), len(other_maps.paradigms)) > 1:
            kinds["special"] = "What is special here"
        special = url.switch("map", "Map", kinds) == "special"
    downloads.about(
        study,
        topic.name,
        "special" if special else "",
        f"and-{other.name}" if other else "",
        f"in-{other_study.name}" if other_study != study else "",
    )

    what = ", beyond what the other paradigms do" if special else ""
    with introduction:
        text.lead(
            f"Each cell is an attention head: the deeper the orange, the more “{topic.title}” relies on it{what}."
        )
    members = topic.members
    if other_study != study:
        with frame.readable_errors():
            heads.two_studies(study, topic, other_study, other, special)
    elif other:
        heads.two_topics(study, topic, other, special)
    else:
        heads.one_map(study, topic, special)
    frame.caveats(study, members + other.members if other and other_study == study else members)

    st.divider()
    view = url.switch(
        "more", "More", {"examples": "Example pairs", "accuracy": "Accuracy by paradigm", "method": "Method"}
    )
    if view == "examples":
        pairs, note = text.examples(study, members, 5 if len(members) == 1 else 1)
        text.caption(f"{description(topic.name)} {note}")
        text.table(["Paradigm", "Pair"], pairs)
    elif view == "accuracy":
        heads.accuracy(study)
    else:
        heads.method(study, members)
