"""Studies: make your own, and look after them."""

import streamlit as st

from headscope.pages.widgets import access, downloads, frame, new_study, studies, text, url

VIEWS = {
    "list": ("All studies", studies.listing),
    "heads": ("New study of your pairs", new_study.heads),
    "erasure": ("New erasure study", new_study.erasure),
    "import": ("Import", studies.importing),
}

with frame.page("Studies"):
    downloads.about(None)
    if access.is_owner():
        text.lead("A study is one model's results on one set of sentences. Make your own, in any language.")
        view = url.switch("view", "Show", {name: label for name, (label, _) in VIEWS.items()})
        with st.container(key="outcome"), frame.readable_errors():
            VIEWS[view][1]()
    else:
        text.lead("A study is one model's results on one set of sentences. These are open to visitors.")
        studies.listing()
        studies.sign_in()
