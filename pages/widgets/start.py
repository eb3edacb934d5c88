"""Streamlit's own command, which uses the time that a browser takes to start, and a reader to read, to get ready."""

import os
import time
from contextlib import suppress
from threading import Thread

from headscope.core import HeadscopeError, collector
from headscope.core.serving import server
from headscope.core.store import answers

FIRST_PAGE_SECONDS = 3
"""Left to the first page, as an import holds up every thread."""


def _get_ready() -> None:
    from headscope.core.figures.heads import heatmap
    from headscope.core.serving import questions
    from headscope.core.serving.worker import shared_worker
    from headscope.core.studies.bundled import FIRST
    from headscope.pages.widgets import access

    # Plotly and pyarrow load most of themselves on first use. What is wrong with a study is for its page to say.
    with suppress(HeadscopeError):
        maps = access.library().heads(FIRST).maps()
        heatmap(maps.mean(maps.paradigms[:1]), "").to_json()
    # Those who only browse never pay for PyTorch.
    if answers.folder().exists():
        time.sleep(FIRST_PAGE_SECONDS)
        shared_worker().want("the server", [questions.Libraries()], standing=True)


if __name__ == "__main__":
    collector.relax()
    from streamlit.web.cli import main

    Thread(target=_get_ready, daemon=True).start()
    if link := os.environ.pop(server.BROWSER_VARIABLE, None):
        Thread(target=server.open_browser, args=(link,), daemon=True).start()
    main(prog_name="streamlit")
