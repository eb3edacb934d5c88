"""Figures and tables with their downloads."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from headscope.core.figures.style import text
from headscope.core.figures.tables import spreadsheet
from headscope.core.reports.methods import judged_by
from headscope.core.store.study import Study

from .frame import asset


def about(study: Study | None, *details: str) -> None:
    """Say what this page shows, so that saved files carry it in their name and figures in a footnote."""
    credit = f"{judged_by(study)}. Headscope study {study.name}." if study else ""
    prefix = "-".join(filter(None, [study.name if study else "headscope", *details]))
    st.session_state["about"] = {"prefix": prefix, "credit": text(credit)}


def save(name: str, data: pd.DataFrame, *, figure: bool = False) -> None:
    """Buttons that save the data as CSV, and the figure of this name as SVG or PNG. The browser makes the files."""
    buttons = st.components.v2.component("headscope_save", js=asset("downloads.js"), css=asset("downloads.css"))
    buttons(
        key=f"save-{name}", data={"name": name, "csv": spreadsheet(data), "figure": figure} | st.session_state["about"]
    )


def chart(name: str, figure: go.Figure, data: pd.DataFrame, key: str = "", **options: Any) -> None:
    with st.container(key=f"figure-{name}", gap=None):
        st.plotly_chart(figure, config={"displayModeBar": False}, key=key or f"chart-{name}", **options)
        save(name, data, figure=True)
