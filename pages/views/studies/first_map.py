"""The first map of the user's pairs, under the form that would make their study."""

from itertools import count

import numpy as np
import streamlit as st

from headscope.core.analysis.pruning import at_chance, below_chance
from headscope.core.data.catalogue import title
from headscope.core.figures.heads import heatmap
from headscope.core.making.first_map import Sharpening
from headscope.core.making.requests import HeadsRequest
from headscope.core.serving.questions import FirstMapOf
from headscope.core.serving.warming import warm_up
from headscope.pages.widgets import access, text
from headscope.pages.widgets.live import Live


def get_ready() -> None:
    """While the reader looks for their file, the server loads the model, and the browser the code that draws maps."""
    warm_up(access.library())
    with st.container(key="unseen"):
        st.plotly_chart({"data": [{"type": "heatmap"}]})


def show(live: Live, request: HeadsRequest) -> None:
    """What is wrong with the request is for the form to say."""
    asked, drawings = FirstMapOf(request, access.library()), count()

    def draw() -> None:
        step, finished = live.worker.step(asked), live.value(asked)
        if not (found := finished or (step.rough if isinstance(step, Sharpening) else None)):
            return
        judged = f"The model gets {found.right:g} of its {found.pairs} pairs right."
        right, pairs = np.array(found.right), np.array(found.pairs)
        if at_chance(right, pairs) or below_chance(right, pairs):
            judged = f"⚠ {judged} That is not clearly better than guessing, so the map may show no grammar."
        if finished:
            text.caption(f"This is your first map. {judged} Start the study to keep it, and to test it by pruning.")
        else:
            text.pending(f"A rough map, from {found.samples} samples. It sharpens as more come. {judged}")
        figure = heatmap(found.values, title(found.paradigm), label=found.unit, height=320)
        st.plotly_chart(figure, config={"displayModeBar": False}, key=f"first-map-{next(drawings)}")

    live.part([asked], draw)
