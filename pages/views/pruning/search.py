"""“Remove just this”: the owner's search for a lesion, which runs while the Pruning page is open."""

from uuid import uuid4

import streamlit as st

from headscope.core.ablation import HEADS, NEURONS
from headscope.core.data.catalogue import title
from headscope.core.data.topics import Topic
from headscope.core.errors import explained
from headscope.core.lesions.find import LARGEST_SIZE, USUAL_SIZES, Wish
from headscope.core.serving.questions import FindLesion
from headscope.core.studies.lesions import Shelf
from headscope.pages.widgets import access, grid, text
from headscope.pages.widgets.live import Live

_SEARCH, _FAILURE, _FORM = "lesion search", "lesion failure", "lesion-form"


def offer(shelf: Shelf, paradigm: str) -> None:
    if not access.is_owner():
        return
    form = st.popover("Remove just this", key=_FORM, on_change="rerun", width="stretch")
    if not form.open:
        return
    phenomena = shelf.study.settings.paradigms
    targets = {Topic("paradigm", paradigm).key: "This paradigm"}
    if len((family := Topic("phenomenon", phenomena[paradigm])).paradigms(phenomena)) > 1:
        targets[family.key] = "Its whole phenomenon"
    with form:
        text.caption(
            f"Search for the parts that “{title(paradigm)}” depends on, sparing other phenomena and fluency. The "
            "search stops when the model is down to guessing, or at the size below."
        )
        st.radio("Remove", list(targets), format_func=targets.__getitem__, horizontal=True, key="lesion-target")
        kind = st.radio("By switching off", [NEURONS, HEADS], horizontal=True, key="lesion-kind")
        largest = LARGEST_SIZE if kind == NEURONS else shelf.study.grid.size
        st.number_input(f"At most so many {kind}", 1, largest, min(USUAL_SIZES[kind], largest), key=f"lesion-{kind}")
        st.button("Search", type="primary", on_click=_start, args=(shelf,))


def _start(shelf: Shelf) -> None:
    """The form is read here, as a size that was typed just before the click arrives together with it."""
    target, kind = st.session_state["lesion-target"], st.session_state["lesion-kind"]
    wish = Wish(kind, st.session_state.get(f"lesion-{kind}"))
    st.session_state.update({_SEARCH: FindLesion(shelf, target, wish, uuid4().hex), _FORM: False})


def _cancel() -> None:
    del st.session_state[_SEARCH]


def follow(live: Live, shelf: Shelf) -> None:
    """Run the search that was started, if there is one, and put its lesion on the grid."""
    if failure := st.session_state.pop(_FAILURE, None):
        text.notice(failure)
    asked: FindLesion | None = st.session_state.get(_SEARCH)
    if asked is None:
        return
    if asked.shelf != shelf or not access.is_owner():
        _cancel()
        return

    def draw() -> None:
        if live.answered(asked):
            _cancel()
            if lesion := live.value(asked):
                grid.adopt(lesion)
            elif error := live.error(asked):
                st.session_state[_FAILURE] = explained(error).on_page
            st.rerun()
        if step := live.worker.step(asked):
            text.progress(step.done / max(step.total, 1), f"{step.title}: {step.done} of {step.total} {step.unit}")
        else:
            text.progress(0, "Starting the search")

    with st.container(border=True):
        left, right = st.columns([5, 1], vertical_alignment="center")
        right.button("Cancel", on_click=st.session_state.pop, args=(_SEARCH, None))
        with left:
            live.part([asked], draw)
        text.caption("Stay on this page until the search ends. Meanwhile, other live results take a little longer.")
