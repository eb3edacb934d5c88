"""Pruning: click heads off and watch the grammar break."""

import streamlit as st

from headscope.core.ablation import Ablation
from headscope.core.data import catalogue
from headscope.core.data.suites import SUITES, title_of
from headscope.core.serving.questions import Score
from headscope.pages.views.pruning import pairs
from headscope.pages.views.pruning.own_pair import own_pair
from headscope.pages.views.pruning.readout import readout
from headscope.pages.widgets import downloads, frame, grid, text, topics, url
from headscope.pages.widgets.live import Live

VIEWS = {
    "sentences": ("Sentences", pairs.sentences),
    "others": ("Who else is hurt", pairs.others),
    "pair": ("Your own pair", own_pair),
    "curve": ("Top heads against random", pairs.curves),
}

with frame.page("Pruning"):
    live = Live()
    text.lead("Click heads to switch them off, and the real model judges the pairs again. Orange heads help the most.")
    controls, outcome = st.columns([2, 3], gap="medium")
    with controls:
        with st.container(horizontal=True, gap="xsmall"):
            with st.container(width=130):
                study = frame.pick_study()
            maps = study.maps()
            paradigm = topics.pick_paradigm(maps)
        mask = grid.current(study.grid)
        grid.head_grid(study, paradigm, maps.mean([paradigm]), frame.unit(study))
        with st.expander("Settings"):
            ways = {"zero": "Zero (the paper's way)", "mean": "Its mean output"}
            ways = {study.settings.off: ways[study.settings.off]} | ways
            off = url.switch("by", "A head that is off gives", ways, label_visibility="visible")
            own = study.settings.suite
            suites = {own: title_of(own).removeprefix("the ") if own in SUITES else "The study's own"}
            suites |= {"starter": "starter suite"} if paradigm in catalogue.paradigms() else {}
            wanted = url.switch("suite", "Sentences", suites, label_visibility="visible")
            live_band = url.toggle("band", "Score as many random heads live")
        frame.caveats(study, [paradigm])

    downloads.about(study, paradigm)
    with outcome, st.container(key="outcome"):
        with st.container():
            suite = pairs.usable_suite(study, paradigm, wanted)
        score = Score(study, suite, paradigm, Ablation(mask, off=off))
        readout(live, score, live_band)
        if suite == study.settings.suite and not study.is_split(paradigm):
            text.caption("These few pairs also made the map, which flatters presets. The stored curve is cross-fitted.")
        view = url.switch("view", "Show", {name: label for name, (label, _) in VIEWS.items()})
        with st.container(), frame.readable_errors():
            VIEWS[view][1](live, score)
    live.finish()
    if suite != wanted or live.error():
        outcome.button("Try again", on_click=pairs.try_again, args=(live,))
