"""Erasure: remove a concept from one layer, and see what the model loses."""

import streamlit as st

from headscope.core.data.treebank import Concept
from headscope.core.reports import erasure_claims, methods
from headscope.core.studies.bundled import SUBJECTHOOD
from headscope.core.studies.erasure import ErasureStudy
from headscope.pages.views.erasure import stored, typed
from headscope.pages.widgets import access, claims, downloads, frame, references, text, url


def paper(_: ErasureStudy) -> None:
    downloads.about(access.library().erasure(SUBJECTHOOD))
    text.caption(f"Shah's claims, beside the same figures from the bundled study {SUBJECTHOOD}.")
    claims.table(erasure_claims.claims(access.library()))


VIEWS = {
    "losses": ("What the model loses", stored.losses),
    "probes": ("Probes", stored.probes),
    "flipped": ("Pairs that flipped", stored.flipped),
    "subcases": ("Other constructions", stored.subcases),
    "pair": ("Your own pair", typed.own_pair),
    "sentence": ("Your own sentence", typed.own_sentence),
    "paper": ("The paper and this run", paper),
}

with frame.page("Erasure"):
    left, right = st.columns([2, 4], vertical_alignment="center")
    with left:
        study = frame.pick_among(access.visible(access.library().with_probes()), label_visibility="collapsed")
    with right:
        text.lead(
            f"The difference between {' and '.join(Concept(study.settings.concept).classes)} nouns is erased from one "
            f"layer of {methods.judged_by(study)}. Can it still tell whether one sentence follows from another?"
        )
    downloads.about(study)
    if study.status != "complete":
        text.notice(f"This study is {study.status}, so its figures rest on the layers and pairs that are done so far.")
    view = url.switch("view", "Show", {name: label for name, (label, _) in VIEWS.items()})
    with st.container(key="outcome"), frame.readable_errors():
        VIEWS[view][1](study)
        if view == "losses":
            text.caption(
                "Stored results need no model or corpus. Your own pair and sentence need the model, which is "
                "downloaded on first use (1.4 GB for the bundled study); reading flipped pairs needs their corpus."
            )
            with st.expander("Method"):
                text.caption(methods.paragraph(study))
            references.show(study)
