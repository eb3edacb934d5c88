"""Who is asking: the owner, or a visitor to a classroom."""

import os
from functools import cache
from urllib.parse import unquote

import streamlit as st
from streamlit import config

from headscope.core.errors import HeadscopeError
from headscope.core.progress import note
from headscope.core.serving import classroom
from headscope.core.store.library import is_shared
from headscope.core.store.study import Study

COOKIE = "headscope_token"
REMEMBER = """export default ({ data }) => {
  document.cookie = `${data.name}=${encodeURIComponent(data.token)}; path=/; SameSite=Strict`;
}"""
LONGEST_TYPED = 200
"""Characters, for visitors: a long text would hold up the whole class."""


def in_classroom() -> bool:
    if not classroom.reached.is_set():
        exposed = os.environ.get("HEADSCOPE_CLASSROOM") or not classroom.is_local(st.get_option("server.address"))
        # A page that is run with no server, as in a test, has no headers.
        if (exposed and st.context.headers) or classroom.came_from_outside(_peer(), st.context.headers):
            classroom.reached.set()
            _open_classroom()
    return classroom.reached.is_set()


def _peer() -> str | None:
    return address if isinstance(address := st.context.ip_address, str) else None


@cache
def _open_classroom() -> None:
    from headscope.core.pipelines import lesson
    from headscope.core.pipelines.live import shared_worker

    if os.environ.get("HEADSCOPE_CLASSROOM") != "announced":
        host, port = st.get_option("server.address") or "", st.get_option("server.port")
        if not classroom.is_local(host):
            # Streamlit's own command keeps the default of this machine's names, which would turn visitors away.
            config.set_option("server.allowedHosts", ["*"])
        origin = st.context.headers.get("Origin", "")
        proxied = classroom.is_local(host) and origin.isprintable() and origin
        note(classroom.announcement([proxied] if proxied else classroom.addresses(host, port)))
    shared_worker().want("the lesson", lesson.scores(), standing=True)


def is_owner() -> bool:
    given = st.session_state.get("token"), unquote(str(st.context.cookies.get(COOKIE, "")))
    return not in_classroom() or any(map(classroom.is_token, given))


def require_owner() -> None:
    """Every change calls this itself, whatever the page has shown or hidden."""
    if not is_owner():
        raise HeadscopeError("Only the owner of this Headscope can do that. The Studies page takes their token.")


def visible(studies: dict[str, Study]) -> dict[str, Study]:
    owner = is_owner()
    return {name: study for name, study in studies.items() if owner or is_shared(study)}


def remember_owner() -> None:
    """A session ends with a reload, and a cookie does not."""
    if classroom.is_token(st.session_state.get("token")):
        component = st.components.v2.component("headscope_remember", js=REMEMBER)
        component(key="remember", data={"name": COOKIE, "token": classroom.token()})
