"""Widgets whose state is the URL, so that every view has a link.

Streamlit's own binding puts a widget's label in the URL. These put an identifier there, which survives rewording, and
say so when a link holds a value that no longer exists.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from headscope.core.errors import HeadscopeError

from . import access

T = TypeVar("T")
ROUND_TRIP_SECONDS = 1.5


def read(name: str, default: T, parse: Callable[[str], T]) -> T:
    if name not in st.query_params:
        return default
    try:
        return parse(st.query_params[name])
    except (HeadscopeError, ValueError):
        write(name, None)
        st.toast(f"The link's “{name}” does not apply here, so the default is shown.", icon=":material/link_off:")
        return default


def write(name: str, value: object) -> None:
    """None removes the parameter."""
    value = ",".join(value) or None if isinstance(value, list) else value
    text = None if value is None else str(int(value) if isinstance(value, bool) else value)
    st.session_state.setdefault("written", {})[name] = text, time.monotonic()
    _put(name, text)


def _put(name: str, text: str | None) -> None:
    if text is None:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != text:
        st.query_params[name] = text


def catch_up(page: str) -> None:
    """Apply recent changes again. A quick second action leaves the browser with the address from before the first."""
    if st.session_state.get("page") != page:
        st.session_state.update(page=page, written={})
    for name, (text, when) in st.session_state["written"].items():
        if time.monotonic() - when < ROUND_TRIP_SECONDS:
            _put(name, text)


def _bound(name: str, value: object, resets: tuple[str, ...] = ()) -> dict[str, Any]:
    key = f"url-{name}"

    def changed() -> None:
        write(name, st.session_state[key])
        for other in resets:
            write(other, None)

    st.session_state[key] = value
    return {"key": key, "on_change": changed}


def _one_of(name: str, options: Mapping[str, str], default: str | None) -> str:
    keys = list(options)
    return read(name, default if default in keys else keys[0], lambda text: keys[keys.index(text)])


def select(
    name: str,
    label: str,
    options: Mapping[str, str],
    default: str | None = None,
    resets: tuple[str, ...] = (),
    **look: Any,
) -> str:
    """A drop-down list of identifiers and their labels. A change clears the parameters in `resets`."""
    value = _one_of(name, options, default)
    st.selectbox(label, list(options), format_func=options.__getitem__, **_bound(name, value, resets), **look)
    return value


def switch(name: str, label: str, options: Mapping[str, str], resets: tuple[str, ...] = (), **look: Any) -> str:
    value = _one_of(name, options, None)
    look = {"label_visibility": "collapsed"} | look
    st.segmented_control(
        label, list(options), format_func=options.__getitem__, required=True, **_bound(name, value, resets), **look
    )
    return value


def several(name: str, label: str, options: Mapping[str, str], default: Sequence[str]) -> list[str]:
    """At least one of the options."""
    keys = list(options)
    value = read(name, list(default), lambda text: [keys[keys.index(each)] for each in text.split(",")])
    value = [key for key in keys if key in value]
    look: dict[str, Any] = {"selection_mode": "multi", "label_visibility": "collapsed"} | _bound(name, value)
    st.pills(label, keys, format_func=options.__getitem__, **look)
    return value


def among(name: str, label: str, allowed: Sequence[int], default: int) -> int:
    """A slider over numbers that may have gaps."""
    value = read(name, default, lambda text: allowed[allowed.index(int(text))])
    if len(allowed) > 1:
        st.select_slider(label, allowed, **_bound(name, value))
    return value


def toggle(name: str, label: str, default: bool = False, **look: Any) -> bool:
    value = read(name, default, lambda text: bool(["0", "1"].index(text)))
    st.toggle(label, **_bound(name, value), **look)
    return value


def number(widget: Callable[..., Any], name: str, label: str, allowed: range, default: int, **look: Any) -> int:
    """`widget` is `st.slider` or `st.number_input`."""
    value = read(name, default, lambda text: allowed[allowed.index(int(text))])
    if len(allowed) > 1:
        widget(label, allowed[0], allowed[-1], **_bound(name, value), **look)
    return value


def text(name: str, label: str, default: str) -> str:
    value = read(name, default, str)
    st.text_input(label, **_bound(name, value))
    if len(value) > access.LONGEST_TYPED and not access.is_owner():
        raise HeadscopeError(f"In a class, a sentence may have {access.LONGEST_TYPED} characters. Shorten it.")
    return value
