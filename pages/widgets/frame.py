"""What every page starts with: set-up, navigation, readable errors, and the choice of study and paradigm."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from headscope.core import collector
from headscope.core.errors import HeadscopeError, explained
from headscope.core.lesions.lesion import Lesion
from headscope.core.serving import lesson
from headscope.core.studies.bundled import FIRST, TITLES
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.study import Study
from headscope.core.studies.warnings import warnings

from . import access, glossary, text, url
from .assets import asset

PAGES = {
    "Home": "app.py",
    "Heads": "pages/1_Heads.py",
    "Clusters": "pages/2_Clusters.py",
    "Pruning": "pages/3_Pruning.py",
    "Erasure": "pages/4_Erasure.py",
    "Studies": "pages/5_Studies.py",
    "Learn": "pages/6_Learn.py",
}
OF_HEADS = ("Heads", "Clusters", "Pruning")
"""The pages between which a study and a paradigm carry over."""


@contextmanager
def page(name: str) -> Iterator[None]:
    collector.relax()
    st.set_page_config(page_title=f"{name} · Headscope", page_icon="🔬", layout="wide")
    st.html(f"<style>{asset('page.css')}</style>")
    url.begin()
    st.session_state["page"] = name
    carried = {key: st.query_params[key] for key in ("study", "paradigm") if key in st.query_params}
    with st.container(horizontal=True, vertical_alignment="center", key="navigation"):
        st.html(f"<h1 class='hs-brand'>Headscope<span class='hs-hidden'>: {name}</span></h1>", width="content")
        for label, path in PAGES.items():
            st.page_link(path, label=label, query_params=carried if {name, label} <= set(OF_HEADS) else {})
        # Drawn only when it is open, as every click would otherwise pay for it.
        if (terms := st.popover("Glossary", type="tertiary", key="glossary", on_change="rerun")).open:
            terms.html(glossary.html())
        access.greet()
    with readable_errors():
        yield


@contextmanager
def readable_errors() -> Iterator[None]:
    try:
        yield
    except (HeadscopeError, OSError) as error:
        text.notice(explained(error).on_page)


def start_at_top(part: str) -> None:
    """Scroll to the top of the page whenever it shows another part."""
    st.components.v2.component("headscope_top", js=asset("frame.js"))(key="to-top", data=part)


def link(name: str, label: str, **state: object) -> None:
    parameters = {key: str(value) for key, value in state.items()}
    st.page_link(PAGES[name], label=label, icon=":material/arrow_forward:", query_params=parameters)


def of_lesion(study: HeadStudy, lesion: Lesion) -> dict[str, str]:
    """The state for a link that opens a lesion on Pruning, at a paradigm of its target."""
    state = {"study": study.name, "paradigm": lesson.showcase(lesion, study.maps()), "lesion": lesion.name}
    return {name: value for name, value in state.items() if value}


def studies() -> dict[str, HeadStudy]:
    """The studies of heads that this reader may see, and that have a map."""
    return access.visible(access.library().with_maps())


def title(study: Study) -> str:
    """A study in words, led by its group."""
    if study.bundled and study.name in TITLES:
        return ": ".join(TITLES[study.name])
    return f"{'Your studies' if access.is_owner() else 'Shared studies'}: {study.name}"


def titles(found: Mapping[str, Study]) -> dict[str, str]:
    return {name: title(study) for name, study in found.items()}


def pick_among[S: Study](found: dict[str, S], **look: str) -> S:
    if not found:
        raise HeadscopeError("No study has a result yet. Run `headscope rebuild`, or reinstall Headscope.")
    resets = ("cluster", "other", "layer", "erasers", "eraser", "suite", "by", "measure")
    name = url.select("study", "Study", titles(found), FIRST, resets, **look)
    # The server rewrites the address whenever a control changes, and the script must then run again.
    data = {"study": name, "page": st.session_state["page"], "address": st.query_params.to_dict()}
    st.components.v2.component("headscope_study", js=asset("study.js"))(key="name-study", data=data)
    return found[name]


def pick_study() -> HeadStudy:
    return pick_among(studies())


def unit(study: HeadStudy) -> str:
    """What the study's head values measure, for an axis or a colour bar."""
    return study.settings.game.label


def caveats(study: HeadStudy, paradigms: list[str]) -> None:
    """Say what should keep a reader from trusting these paradigms' results."""
    done, planned = len(study.maps().paradigms), len(study.settings.paradigms)
    if done < planned:
        text.notice(f"This study is {study.status}: {done} of {planned} paradigms have maps so far.")
    for warning in warnings(study, paradigms):
        text.caption(f"⚠ {warning}")
