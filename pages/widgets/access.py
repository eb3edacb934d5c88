"""Who is asking: the owner, who has signed in with the token, or a visitor."""

import os
from collections.abc import Callable
from functools import cache, partial
from threading import Lock
from typing import NoReturn

import streamlit as st
from streamlit import config

from headscope.core.errors import HeadscopeError
from headscope.core.progress import note
from headscope.core.serving import classroom, owner, server
from headscope.core.studies.library import Library
from headscope.core.studies.study import Study
lazy from headscope.core.serving import lesson
lazy from headscope.core.serving.worker import shared_worker

from .assets import asset

LONGEST_TYPED = 200
"""Characters, for visitors: a long text would hold up the whole class."""
_starting = Lock()


def library() -> Library:
    """All the studies on this machine. A page shows only those that are `visible`."""
    return Library.usual()


def door() -> owner.Door:
    with _starting:
        return _door()


@cache
def _door() -> owner.Door:
    token = owner.choose_token(os.environ)
    if server.STARTED_VARIABLE not in os.environ:  # Streamlit's own command was used, so nothing has been printed.
        host, port = st.get_option("server.address") or "", st.get_option("server.port")
        if not classroom.is_local(host):
            # That command keeps the default of this machine's names, which would turn visitors away.
            config.set_option("server.allowedHosts", ["*"])
            note(classroom.announcement(classroom.addresses(host, port)))
        note(server.invitation(server.owner_link(host, port, token)))
    return owner.Door(token)


def _served() -> bool:
    """False when a program runs a page itself, with no server. Every request has headers."""
    return bool(st.context.headers)


def in_classroom() -> bool:
    """Whether this reader shares the model with others. It decides what is worth computing, and gives no rights."""
    peer = address if isinstance(address := st.context.ip_address, str) else None
    return _served() and (
        os.environ.get(server.STARTED_VARIABLE) == "classroom"
        or not classroom.is_local(st.get_option("server.address"))
        or classroom.came_from_outside(peer, st.context.headers)
    )


@cache
def _prepare_lesson() -> None:
    shared_worker().want("the lesson", lesson.scores(library()), standing=True)


def greet() -> None:
    """Start a page: sign in a reader whose link holds the token, and let the owner sign out."""
    if not _served():
        return
    if "token" in st.query_params:
        sign_in(st.query_params["token"])
        del st.query_params["token"]
        st.toast("The link's token is not this server's. A new one is printed each time Headscope starts.")
    if is_owner() and st.button("Sign out", type="tertiary"):
        door().sign_out(_key())
        _keep("")
    if in_classroom():
        _prepare_lesson()


def sign_in(token: str) -> None:
    """Returns only if this is not the token."""
    if key := door().sign_in(token):
        _keep(key)


def _cookie() -> str:
    # Browsers share cookies among a machine's ports, and two servers must not sign each other's owners out.
    return f"headscope_key_{st.get_option('server.port')}"


def _key() -> str:
    return str(st.context.cookies.get(_cookie(), ""))


def _keep(key: str) -> NoReturn:
    component = st.components.v2.component("headscope_key", js=asset("access.js"))
    component(key="keep-key", data={"cookie": _cookie(), "key": key})
    st.stop()


def owner_check() -> Callable[[], bool]:
    """Tells whether this reader is the owner at the time of the call, which may be after the page was drawn."""
    return partial(door().admits, _key()) if _served() else lambda: True


def is_owner() -> bool:
    return owner_check()()


def require_owner() -> None:
    """Every change calls this itself, whatever the page has shown or hidden."""
    if not is_owner():
        raise HeadscopeError("Only the owner of this Headscope can do that.", "Sign in on the Studies page.")


def visible[S: Study](studies: dict[str, S]) -> dict[str, S]:
    sees_all = is_owner()
    return {name: study for name, study in studies.items() if sees_all or study.is_shared}
