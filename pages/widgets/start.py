"""The server's process. It uses the time that a browser takes to start, and a reader to read, to get ready."""

import json
import os
import sys
import time
from contextlib import suppress
from threading import Thread

from headscope.core import HeadscopeError, collector, paths
from headscope.core.serving import server
from headscope.core.store import answers
lazy from headscope.core.analysis.clusters import DEFAULT_K
lazy from headscope.core.figures.heads import heatmap
lazy from headscope.core.serving.warming import warm_up
lazy from headscope.core.studies import clustering
lazy from headscope.core.studies.bundled import FIRST
lazy from headscope.pages.widgets import access

FIRST_PAGE_SECONDS = 2
"""Left to the first page, as an import holds up every thread."""


def _get_ready() -> None:
    # Plotly, pyarrow and SciPy load on first use. What is wrong with a study is for its page to say.
    with suppress(HeadscopeError):
        maps = (study := access.library().heads(FIRST)).maps()
        heatmap(maps.mean(maps.paradigms[:1]), "").to_json()
        clustering.group(study, DEFAULT_K + 1).table()
    # Those who only browse never pay for PyTorch.
    if answers.folder().exists():
        time.sleep(FIRST_PAGE_SECONDS)
        warm_up(access.library())


if __name__ == "__main__":
    collector.relax()
    import streamlit as st

    from headscope.pages.widgets import shortcut

    Thread(target=_get_ready, daemon=True).start()
    if link := os.environ.pop(server.BROWSER_VARIABLE, None):
        Thread(target=server.open_browser, args=(link,), daemon=True).start()
    # Streamlit looks for its settings beside the program that was started.
    options, sys.argv = json.loads(sys.argv[1]), [str(paths.PACKAGE / "app.py")]
    with suppress(KeyboardInterrupt):
        st.App(sys.argv[0], routes=[shortcut.ROUTE]).run(config=options)
