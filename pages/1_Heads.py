"""Heads: the map of a paradigm or a phenomenon."""

import streamlit as st

from headscope.core.data.catalogue import description, title
from headscope.core.pipelines import results
from headscope.pages.views import heads
from headscope.pages.widgets import downloads, frame, text, url

with frame.page("Heads"):
    columns = st.columns([1, 2.4, 2.4, 2.2], vertical_alignment="bottom")
    with columns[0]:
        study = frame.pick_study()
    maps = results.maps(study)
    options = frame.topics(maps, phenomena=True)
    with columns[1]:
        topic = url.select("paradigm", "Paradigm or phenomenon", options, frame.FIRST_PARADIGM)
    with columns[2]:
        other = url.select("compare", "Compare with", {"nothing": "Nothing"} | options)
    with columns[3]:
        kinds = {"raw": "Raw map"} | ({"special": "What is special here"} if len(maps.paradigms) > 1 else {})
        special = url.switch("map", "Map", kinds) == "special"
    downloads.about(study, topic, "special" * special, f"and-{other}" * (other != "nothing"))

    what = ", beyond what the other paradigms do" * special
    text.lead(f"Each cell is an attention head: the deeper the orange, the more “{title(topic)}” relies on it{what}.")
    if other == "nothing":
        heads.one_map(study, topic, special)
    else:
        heads.two_maps(study, topic, other, special)
    members = maps.members(topic)
    frame.caveats(study, members + maps.members(other))

    st.divider()
    view = url.switch(
        "more", "More", {"examples": "Example pairs", "accuracy": "Accuracy by paradigm", "method": "Method"}
    )
    if view == "examples":
        pairs, note = text.examples(study, members, 5 if len(members) == 1 else 1)
        text.caption(f"{description(topic)} {note}")
        text.table(["Paradigm", "Pair"], pairs)
    elif view == "accuracy":
        heads.accuracy(study)
    else:
        heads.method(study, members)
