"""Studies: make your own, and look after them."""

import streamlit as st

from headscope.pages.views.studies import forms, shelf
from headscope.pages.views.studies.quick_look import quick_look
from headscope.pages.widgets import access, downloads, frame, text, url

VIEWS = {
    "list": ("All studies", shelf.listing),
    "heads": ("New study of your pairs", forms.heads),
    "score": ("Quick look", quick_look),
    "erasure": ("New erasure study", forms.erasure),
    "import": ("Import", shelf.importing),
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
        shelf.listing()
        shelf.sign_in()
