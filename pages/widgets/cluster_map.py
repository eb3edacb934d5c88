"""The map of paradigms, with a key that wraps to the width of the page."""

from html import unescape

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from headscope.core.analysis.scaling import SCALING_TITLES
from headscope.core.studies.clustering import Grouping

from . import downloads, text


def subject(grouping: Grouping) -> str:
    """The choices behind a grouping, for a saved figure's caption."""
    return f"k = {grouping.k}. Scaling: {SCALING_TITLES[grouping.scaling]}."


def chart(name: str, grouping: Grouping, figure: go.Figure, rows: pd.DataFrame) -> None:
    # Plotly's own legend would take most of a phone's screen. Saved figures have it.
    downloads.chart(name, figure.update_layout(showlegend=False), rows, subject(grouping))
    entries = (text.swatch(trace.marker.color, unescape(trace.name)) for trace in figure.data)
    st.html(f"<ul class='hs-key'>{''.join(f'<li>{entry}</li>' for entry in entries)}</ul>")
