"""Pruning: switch heads and neurons off, and watch the grammar break."""

from dataclasses import replace

import streamlit as st

from headscope.core.serving.questions import Score
from headscope.core.studies.lesions import Shelf
from headscope.pages.views.pruning import ahead, hearing, lesions, pairs, search, settings, takeover
from headscope.pages.views.pruning.curves import curves
from headscope.pages.views.pruning.own_pair import own_pair
from headscope.pages.views.pruning.readout import readout
from headscope.pages.views.pruning.regions import regions
from headscope.pages.widgets import access, downloads, frame, grid, text, topics, url
from headscope.pages.widgets.live import Live

VIEWS = {
    "sentences": ("Sentences", pairs.sentences),
    "regions": ("By region", regions),
    "lesion": ("Lesions", lesions.view),
    "hear": ("Hear it", hearing.hear),
    "others": ("Who else is hurt", pairs.others),
    "pair": ("Your own pair", own_pair),
    "curve": ("Curves", curves),
}

with frame.page("Pruning"):
    live = Live()
    top = st.columns([3, 3, 4, 2], vertical_alignment="bottom")
    with top[0]:
        study = frame.pick_study()
    maps, shelf = study.maps(), Shelf.of(access.library(), study)
    with top[1]:
        paradigm = topics.pick_paradigm(maps)
    with top[2]:
        text.lead("Click heads off, or choose a lesion, and the real model judges the pairs again.")
    with top[3]:
        search.offer(shelf, paradigm)

    controls, outcome = st.columns([2, 3], gap="medium")
    with controls:
        mask = grid.current(shelf)
        drawing, colours = st.container(), st.container()
        chosen = settings.choose(study, paradigm)
    ablation = mask.ablation(chosen.off)
    at_hand = study.suite_named(chosen.suite).at_hand(paradigm)
    score = Score(study, chosen.suite if at_hand else "starter", paradigm, ablation, lesioned=bool(mask.lesion))

    def draw_grid() -> None:
        with colours:
            colouring = takeover.colouring(live, score)
        with drawing:
            grid.head_grid(shelf, paradigm, *colouring, ahead.offer(shelf, score) if at_hand else None)
        with controls:
            frame.caveats(study, [paradigm])

    # The browser repaints the grid by itself, so the result goes first. But the grid never waits for a download.
    if not at_hand:
        draw_grid()
    downloads.about(study, paradigm, mask.lesion.name if mask.lesion else "")
    with outcome, st.container(key="outcome"):
        with st.container():
            search.follow(live, shelf)
            suite = settings.usable_suite(study, paradigm, chosen.suite)
        score = replace(score, suite=suite)
        readout(live, score, mask, chosen.with_controls)
        if at_hand:
            draw_grid()
        is_design = study.suite_named(suite).is_design(paradigm)
        labels = {name: label for name, (label, _) in VIEWS.items() if name != "regions" or is_design}
        view = url.switch("view", "Show", labels, default="lesion" if mask.lesion else "sentences")
        with st.container(), frame.readable_errors():
            VIEWS[view][1](live, score)
    live.finish()
    if suite != chosen.suite or live.error():
        outcome.button("Try again", key="try-again", on_click=settings.try_again, args=(live,))
