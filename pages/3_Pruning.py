"""Pruning: click heads off and watch the grammar break."""

import streamlit as st

from headscope.core.data.suites import SUITES
from headscope.core.pipelines import results
from headscope.core.pipelines.questions import Model, Score
from headscope.pages.widgets import frame, grid, text, url
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.own_pair import own_pair
from headscope.pages.widgets.pruning import Results, usable_suite

VIEWS = {
    "sentences": "Sentences",
    "others": "Who else is hurt",
    "pair": "Your own pair",
    "curve": "Top heads against random",
}

with frame.page("Pruning"):
    live = Live()
    text.lead("Click heads to switch them off, and the real model judges the pairs again. Orange heads help the most.")
    controls, outcome = st.columns([2, 3], gap="medium")
    with controls:
        with st.container(horizontal=True, gap="xsmall"):
            with st.container(width=130):
                study = frame.pick_study()
            maps = results.maps(study)
            options = frame.topics(maps, phenomena=False)
            paradigm = url.select("paradigm", "Paradigm", options, frame.FIRST_PARADIGM, resets=("good", "bad"))
        mask = grid.current(study.grid)
        grid.head_grid(maps.mean([paradigm]), mask)
        grid.presets(study, paradigm, mask)
        with st.expander("Settings"):
            ways = {"zero": "Zero (the paper's way)", "mean": "Its mean output"}
            off = url.switch("by", "A head that is off gives", ways, label_visibility="visible")
            suites = {name: SUITES[name].title.removeprefix("the ") for name in (study.settings.suite, "starter")}
            wanted = url.switch("suite", "Sentences", suites, label_visibility="visible")
            live_band = url.toggle("band", "Score as many random heads live")
        frame.caveats(study, [paradigm])

    with outcome:
        if suite := usable_suite(live, study, paradigm, wanted):
            if suite != wanted:
                text.notice(
                    f"{SUITES[wanted].title} could not be fetched, so this page uses the model-written starter suite."
                )
            shown = Results(live, Score(study, suite, paradigm, mask, off))
            shown.readout(live_band)
            if suite == study.settings.suite and not results.is_split(study, paradigm):
                text.caption(
                    "These few pairs also made the map, which flatters its presets. The recorded curve is cross-fitted."
                )
            view = url.switch("view", "Show", VIEWS)
            with frame.readable_errors():
                if view == "pair":
                    own_pair(live, shown.score)
                else:
                    {"sentences": shown.sentences, "others": shown.others, "curve": shown.curves}[view]()
    live.finish()
    if suite != wanted or live.error(Model(study)):
        outcome.button("Try the download again", on_click=live.worker.forget_errors)
