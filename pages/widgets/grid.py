"""The grid of heads to click, and the other ways to change the mask. The mask lives in the URL as `off`."""

import numpy as np
import streamlit as st

from headscope.core.analysis.maps import HeadMap
from headscope.core.errors import HeadscopeError, explained
from headscope.core.figures.style import diverging_colours
from headscope.core.heads import Grid, Mask, as_mask
from headscope.core.pipelines import masks, results
from headscope.core.store.study import Study

from . import text, url
from .frame import asset

PRESETS = {
    "top": "The paradigm's most valuable heads",
    "bottom": "Its least valuable heads",
    "special": "The heads that matter more here than in other paradigms",
    "random": "Other random heads on each click",
}
UNDO_STEPS = 100


def current(grid: Grid) -> Mask:
    return url.read("off", (), grid.parse)


def _change(grid: Grid, mask: Mask) -> None:
    before, after = st.query_params.get("off", ""), ",".join(grid.names(mask))
    if after != before:
        st.session_state["undo"] = [*st.session_state.get("undo", [])[-UNDO_STEPS:], before]
        url.write("off", after or None)


def head_grid(values: HeadMap, mask: Mask) -> None:
    grid = values.grid

    def clicked() -> None:
        if click := st.session_state["grid"].get("click"):
            _change(grid, as_mask(head for head in click["off"] if 0 <= head < grid.size))

    shown = np.where(values.clear, values.values, 0)
    data = {
        "layers": grid.layers,
        "heads": grid.heads,
        "colours": diverging_colours(shown / (np.abs(shown).max() or 1)),
        "titles": [f"Head {grid.name(head)}: value {value:+.4f}" for head, value in enumerate(values.values)],
        "off": list(mask),
        "seen": (st.session_state.get("grid", {}).get("click") or {}).get("id"),
    }
    component = st.components.v2.component("headscope_grid", js=asset("grid.js"), css=asset("grid.css"))
    component(key="grid", data=data, on_click_change=clicked)


def presets(study: Study, paradigm: str, mask: Mask) -> None:
    grid = study.grid

    def apply(rule: str) -> None:
        # Random presets start past the stored draws, which they are compared with.
        draw = st.session_state["draw"] = st.session_state.get("draw", masks.RANDOM_DRAWS) + (rule == "random")
        _change(grid, masks.choose(study, paradigm, rule, st.session_state.get("url-n", n), draw))

    def undo() -> None:
        if st.session_state["undo"]:
            url.write("off", st.session_state["undo"].pop() or None)

    def typed() -> None:
        try:
            _change(grid, grid.parse(st.session_state["typed"]))
        except HeadscopeError as error:
            st.session_state["mistyped"] = explained(error).on_page

    alone = len(results.maps(study).paradigms) == 1
    counts = range(1, grid.size + 1)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        n = url.number(
            st.number_input, "n", "How many heads", counts, min(10, grid.size), width=60, label_visibility="collapsed"
        )
        for rule, explanation in PRESETS.items():
            st.button(
                f"{rule.title()} {n}",
                key=rule,
                help=explanation,
                on_click=apply,
                args=(rule,),
                disabled=rule == "special" and alone,
            )
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        mistake = st.session_state.pop("mistyped", None)
        if not mistake:
            st.session_state["typed"] = ", ".join(grid.names(mask))
        hint = f"Or type heads: {grid.name(0)}, {grid.name(grid.size - 1)}"
        st.text_input(
            "Heads that are off", key="typed", placeholder=hint, on_change=typed, label_visibility="collapsed"
        )
        st.button("Undo", on_click=undo, disabled=not st.session_state.get("undo"))
        st.button("Reset", on_click=_change, args=(grid, ()), disabled=not mask)
    if mistake:
        text.notice(mistake)
