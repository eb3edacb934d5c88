"""The papers and corpora to cite."""

import streamlit as st

from headscope.core.reports import references
from headscope.core.studies.erasure import ErasureStudy
from headscope.core.studies.heads import HeadStudy

from . import text


def show(study: HeadStudy | ErasureStudy) -> None:
    with st.expander("References and BibTeX"):
        for reference in references.references(study):
            text.caption(reference)
        st.code(references.bibtex(), language=None, wrap_lines=True)
