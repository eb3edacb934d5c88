"""The parts of the Home page."""

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.figures import heads, lesions
from headscope.core.lesions import tables
from headscope.core.serving import lesson
from headscope.core.studies.bundled import PAPERS_BERT, SUBJECTHOOD, TITLES
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.lesions import Shelf
from headscope.pages.widgets import access, downloads, frame, text

CARDS_IN_A_ROW = 4


def headline(study: HeadStudy) -> None:
    lesion = Shelf.of(access.library(), study).get(lesson.LESION)
    target, whole, last = title(lesion.topic.name), lesion.doses[0], lesion.doses[-1]
    text.lead(
        f"On minimal pairs of {target.lower()}, {TITLES[study.name][1]} prefers the grammatical sentence "
        f"{whole.target:.0%} of the time. Switch off {lesion.size} of its {lesion.shape[0] * lesion.shape[1]:,} "
        f"{lesion.kind}, and that falls to {last.target:.0%}, where guessing gets 50%. Its other grammar goes from "
        f"{whole.others:.1%} to {last.others:.1%}. With as many random {lesion.kind} off, it gets "
        f"{lesion.random.target:.0%}."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        rows, heading = tables.doses([lesion]), f"Removing {target.lower()}"
        downloads.chart("dose-curve", lesions.dose_curve(rows, lesion.kind, None, heading, 320), rows)
    with right:
        maps = study.maps()
        paradigm = lesson.showcase(lesion, maps) or maps.paradigms[0]
        values, heading = maps.mean([paradigm]), f"The attention heads behind “{title(paradigm)}”"
        downloads.chart("map", heads.heatmap(values, heading, label=frame.unit(study), height=320), values.frame())


def ways(study: HeadStudy) -> None:
    here, lesion = {"study": study.name}, {"study": study.name}
    for stored in Shelf.of(access.library(), study).readable():
        if stored.name == lesson.LESION:
            lesion = frame.of_lesion(study, stored)
    cards = [
        ("Pruning", "Remove one piece of grammar", "Set the dose, live. The first visit downloads the model.", lesion),
        ("Heads", "See which heads matter", "A map for each construction, and who shares each head.", here),
        ("Heads", "The paper's experiment", "Fine-tuned BERT, by Fekete and Bjerva's method.", {"study": PAPERS_BERT}),
        ("Learn", "New to this? Start here", "Short steps, for a reader who knows syntax.", {}),
        ("Pruning", "Switch heads off yourself", "Click heads, or type your own pair of sentences.", here),
        ("Clusters", "Find what it treats alike", "Groups of constructions, tested and compared across models.", here),
        ("Erasure", "Erase subjecthood", "Remove a concept from one layer, with controls.", {"study": SUBJECTHOOD}),
        ("Studies", "Bring your own pairs", "A spreadsheet in any language, and a model of your choice.", {}),
    ]
    for start in range(0, len(cards), CARDS_IN_A_ROW):
        row = cards[start : start + CARDS_IN_A_ROW]
        for column, (page, label, explanation, state) in zip(st.columns(len(row), border=True), row, strict=True):
            with column:
                frame.link(page, f"**{label}**", **state)
                text.caption(explanation)
