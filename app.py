"""Home."""

import streamlit as st

from headscope.core.analysis import pruning
from headscope.core.analysis.maps import TOP
from headscope.core.data.catalogue import title
from headscope.core.figures import heads as head_figures
from headscope.core.figures import pruning as pruning_figures
from headscope.pages.widgets import access, downloads, frame, text, topics

with frame.page("Home"):
    study, paradigm = access.library().heads("bert-paper"), topics.FIRST_PARADIGM
    rows, values = study.curves(), study.maps().mean([paradigm])
    curve = pruning.curve(rows, "one_order")
    top, random = (curve.set_index("heads")[column] for column in ("top", "random"))

    downloads.about(study)
    st.header("Which parts of a language model does its grammar depend on?", anchor=False)
    text.lead(
        f"BERT has {study.grid.size} attention heads. Fine-tuned on BLiMP, it picks the grammatical sentence of a "
        f"minimal pair {top[0]:.0%} of the time. Switch off the {TOP} heads that a construction relies on most, and "
        f"that falls to {top[TOP]:.0%}. Switch off {TOP} at random, and it is {random[TOP]:.0%}."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        heading = f"Accuracy as heads go, over {rows['paradigm'].nunique()} constructions"
        downloads.chart("curve", pruning_figures.curve(curve, heading, measure="one_order"), curve)
    with right:
        heading = f"The heads behind “{title(paradigm)}”"
        downloads.chart(
            "map", head_figures.heatmap(values, heading, label=frame.unit(study), height=340), values.frame()
        )

    ways = [
        (
            "Heads",
            "See which heads matter",
            "A map for each construction, and the constructions that share each head.",
            {},
        ),
        ("Clusters", "Find what it treats alike", "Groups of constructions, tested, and compared across models.", {}),
        (
            "Pruning",
            "Break its grammar, live",
            "Click heads off, or type your own pair. The first visit downloads the model.",
            {"off": ",".join(study.grid.names(values.top()))},
        ),
        ("Erasure", "Erase subjecthood", "Remove a concept from one layer, and see what the controls say.", {}),
        ("Studies", "Bring your own pairs", "A spreadsheet in any language, and a model of your choice.", {}),
        ("Learn", "New to this? Start here", "Seven short steps, for a reader who knows syntax.", {}),
    ]
    columns = [*st.columns(3, border=True), *st.columns(3, border=True)]
    for column, (page, label, explanation, state) in zip(columns, ways, strict=True):
        with column:
            frame.link(page, f"**{label}**", **state)
            text.caption(explanation)
    text.caption(
        "The methods are Fekete and Bjerva's Shapley Head Values and Shah's erasure of subjecthood; the minimal pairs "
        "are BLiMP's (Warstadt and others, 2020). "
        "Every figure was computed by Headscope from the real model, unless it is labelled as a paper's."
    )
