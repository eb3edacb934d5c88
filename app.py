"""Home."""

import streamlit as st

from headscope.core.studies.bundled import FIRST
from headscope.pages.views import home
from headscope.pages.widgets import access, downloads, frame, references, text

with frame.page("Home"):
    study = access.library().heads(FIRST)
    downloads.about(study)
    st.header("Which parts of a language model does its grammar depend on?", anchor=False)
    with frame.readable_errors():
        home.headline(study)
    home.ways(study)
    text.caption(
        "The methods are Fekete and Bjerva's Shapley Head Values and Shah's erasure of subjecthood; the lesions are "
        "Headscope's own. The minimal pairs are BLiMP's (Warstadt and others, 2020). Every figure was computed by "
        "Headscope from the real model, unless it is labelled as a paper's."
    )
    references.show(study)
