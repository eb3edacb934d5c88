"""A way for the browser to ask the server something without a run of the page.

A run keeps a browser busy for a fifth of a second, which on few cores it takes from the model. Only `headscope serve`
has this way; under Streamlit's own command, pages do without.
"""

import os
from collections.abc import Callable, Mapping
from secrets import token_hex
from threading import Lock

import streamlit as st
from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from headscope.core.errors import HeadscopeError
from headscope.core.serving import server

type Reply = Callable[[str, Mapping[str, str]], str | None]
"""From the session's ticket and the request's parameters to text, or to None if there is nothing to show."""

_replies: LRUCache[str, Reply] = LRUCache(1000)
_lock = Lock()


def offer(reply: Reply) -> str | None:
    """The address at which this session's browser gets the reply. Nobody else can guess it."""
    if server.STARTED_VARIABLE not in os.environ:
        return None
    ticket = st.session_state.setdefault("ticket", token_hex(16))
    with _lock:
        _replies[ticket] = reply
    return f"shortcut/{ticket}"


def _respond(request: Request) -> Response:
    with _lock:
        reply = _replies.get(ticket := request.path_params["ticket"])
    try:
        content = reply(ticket, request.query_params) if reply else None
    except HeadscopeError, OSError, ValueError:  # The run of the page that follows says what is wrong.
        content = None
    return PlainTextResponse(content) if content else Response(status_code=204)


ROUTE = Route("/shortcut/{ticket}", _respond, methods=["POST"])
