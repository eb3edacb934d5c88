"""Learn: a guided path for someone who knows syntax, and no machine learning."""

import streamlit as st

from headscope.pages.views.learn import erasure_steps, head_steps, lesion_step
from headscope.pages.widgets import frame, glossary, text, url

STEPS = {
    "head": ("1 Heads", head_steps.head),
    "shapley": ("2 Sharing credit", head_steps.shapley),
    "sampling": ("3 Sampling", head_steps.sampling),
    "predict": ("4 Predict, then prune", head_steps.predict),
    "lesions": ("5 Lesions", lesion_step.lesions),
    "clusters": ("6 Clusters", head_steps.alike),
    "nullspace": ("7 Erasing", erasure_steps.nullspace),
    "controls": ("8 Controls", erasure_steps.controls),
    "glossary": ("Glossary", lambda: st.html(glossary.html())),
}

with frame.page("Learn"):
    text.lead("Eight short steps from minimal pairs to the inside of a model. You need some syntax, and no computing.")
    step = url.switch("step", "Step", {name: label for name, (label, _) in STEPS.items()}, resets=("reveal",))
    frame.start_at_top(step)
    with frame.readable_errors():
        STEPS[step][1]()
    if following := list(STEPS)[list(STEPS).index(step) + 1 :]:
        st.button("Next step", on_click=url.change, args=({"step": following[0], "reveal": None},), type="primary")
