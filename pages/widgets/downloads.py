"""Figures and tables with their downloads."""

from collections.abc import Callable, Sequence

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from headscope.core.figures import saving
from headscope.core.figures.tables import spreadsheet
from headscope.core.reports.methods import judged_by
from headscope.core.studies.erasure import ErasureStudy
from headscope.core.studies.heads import HeadStudy

from .assets import asset


def _credit(studies: Sequence[HeadStudy | ErasureStudy]) -> str:
    return " ".join(f"Headscope study {study.name}: {judged_by(study)}." for study in studies)


def about(study: HeadStudy | ErasureStudy | None, *details: str, credit: str = "") -> None:
    """Say what this page shows, so that saved files carry it in their name and figures in their caption."""
    prefix = "-".join(filter(None, [study.name if study else "headscope", *details]))
    st.session_state["about"] = {"prefix": prefix, "credit": _credit([study]) if study else credit}


def save(name: str, data: pd.DataFrame, caption: str | None = None) -> None:
    """Buttons that save the data as CSV and, given its caption, the figure of this name as SVG or PNG.

    The browser makes the files.
    """
    script = asset("downloads.js") + ("" if caption is None else saving.script())
    kind = "table" if caption is None else "figure"
    buttons = st.components.v2.component(f"headscope_save_{kind}", js=script, css=asset("downloads.css"))
    file = f"{st.session_state['about']['prefix']}-{name}"
    buttons(key=f"save-{name}", data={"name": name, "file": file, "csv": spreadsheet(data), "caption": caption})


def chart(
    name: str,
    figure: go.Figure,
    data: pd.DataFrame,
    subject: str = "",
    *,
    sources: Sequence[HeadStudy | ErasureStudy] = (),
    key: str = "",
    on_select: Callable[[], None] | None = None,
) -> None:
    """`subject` tells the reader of a saved figure what the page around it says. `sources` replace the page's study."""
    credit = _credit(sources) or st.session_state["about"]["credit"]
    with st.container(key=f"figure-{name}", gap=None):
        st.plotly_chart(
            figure,
            config={"displayModeBar": False},
            key=key or f"chart-{name}",
            on_select=on_select or "ignore",
            selection_mode="points",
        )
        save(name, data, f"{subject} {credit}".strip())
