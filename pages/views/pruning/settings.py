"""The Pruning page's settings, and the sentences that it can score."""

from dataclasses import dataclass

import streamlit as st

from headscope.core.ablation import WAYS_OFF
from headscope.core.data import catalogue
from headscope.core.data.suites import title_of
from headscope.core.errors import HeadscopeError
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import text, url
from headscope.pages.widgets.live import Live


@dataclass(frozen=True)
class Settings:
    off: str
    suite: str
    with_controls: bool


def choose(study: HeadStudy, paradigm: str) -> Settings:
    own = study.settings
    ways = {name: words.capitalize() for name, words in WAYS_OFF.items()}
    ways[own.off] += ", as in this study's maps"
    suites = {own.suite: "The study's own" if own.own_suite else title_of(own.suite).removeprefix("the ")}
    if paradigm in catalogue.paradigms():
        suites["starter"] = "starter suite"
    with st.expander("Settings"):
        return Settings(
            url.switch("by", "Parts that are off give", ways, default=own.off, label_visibility="visible"),
            url.switch("suite", "Sentences", suites, label_visibility="visible"),
            url.toggle("controls", "Score the controls after each result", default=True),
        )


def usable_suite(study: HeadStudy, paradigm: str, wanted: str) -> str:
    """The wanted suite, fetched if need be; or `starter`, with the reason. A failure is not tried again unasked."""
    suite, has_stand_in = study.suite_named(wanted), paradigm in catalogue.paradigms()
    if suite.at_hand(paradigm) or "no suite" not in st.session_state or not has_stand_in:
        try:
            with st.spinner("Fetching the sentences"):
                suite.paradigm(paradigm)
            return wanted
        except HeadscopeError as error:
            if not has_stand_in:
                raise
            cause = error.__cause__ if isinstance(error.__cause__, HeadscopeError) else error
            st.session_state["no suite"] = cause.on_page
    text.notice(f"{suite.title} is not available, so this page uses the model-written starter suite.")
    text.caption(st.session_state["no suite"])
    return "starter"


def try_again(live: Live) -> None:
    st.session_state.pop("no suite", None)
    live.worker.forget_errors()
