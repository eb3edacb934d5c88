"""The first map of the user's pairs, under the form that would make their study."""

from itertools import count

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.figures.heads import heatmap
from headscope.core.making.first_map import Sharpening
from headscope.core.making.requests import HeadsRequest
from headscope.core.serving.questions import FirstMapOf
from headscope.pages.widgets import access, text
from headscope.pages.widgets.live import Live


def show(live: Live, request: HeadsRequest) -> None:
    """What is wrong with the request is for the form to say."""
    asked, drawings = FirstMapOf(request, access.library()), count()

    def draw() -> None:
        step, finished = live.worker.step(asked), live.value(asked)
        if not (found := finished or (step.rough if isinstance(step, Sharpening) else None)):
            return
        if finished:
            text.caption("This is your first map. Start the study to keep it, map the rest, and test it by pruning.")
        else:
            text.pending(f"A rough map, from {found.samples} samples so far. It sharpens as more come.")
        figure = heatmap(found.values, title(found.paradigm), label=found.unit, height=320)
        st.plotly_chart(figure, config={"displayModeBar": False}, key=f"first-map-{next(drawings)}")

    live.part([asked], draw)
