"""Widgets whose state is the URL, so that every view has a link.

Streamlit's own binding puts a widget's label in the URL. These put an identifier there, which survives rewording, and
say so when a link holds a value that no longer exists.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from headscope.core.errors import HeadscopeError

from . import access


def read[T](name: str, default: T, parse: Callable[[str], T]) -> T:
    if name not in st.query_params:
        return default
    try:
        return parse(st.query_params[name])
    except HeadscopeError, ValueError:
        write(name, None)
        # If the reader's own last choice outdated the value, there is nothing wrong with any link.
        if not just_changed():
            st.toast(f"The link's “{name}” does not apply here, so the default is shown.", icon=":material/link_off:")
        return default


def write(name: str, value: object) -> None:
    """Set a parameter while the page is drawn. None removes it."""
    value = ",".join(value) or None if isinstance(value, list) else value
    text = None if value is None else str(int(value) if isinstance(value, bool) else value)
    if name in st.session_state.get("changes", {}):
        st.session_state["changes"][name] = text
    if text is None:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != text:
        st.query_params[name] = text


def change(parameters: Mapping[str, object]) -> None:
    """Set parameters from a widget's callback.

    A quick second action leaves the browser with the address from before the first, so the earlier ones of an unbroken
    series of actions are applied again. Back, a link or a reload calls no callback, and so ends the series.
    """
    changes = st.session_state["changes"] = st.session_state.get("changes", {}) | dict(parameters)
    st.session_state["acted"] = {*st.session_state.get("acted", ()), *parameters}
    for name, value in list(changes.items()):
        write(name, value)


def begin() -> None:
    """Start a page. Callbacks have run by now."""
    st.session_state["just changed"] = st.session_state.pop("acted", set())
    if not just_changed():
        st.session_state["changes"] = {}


def just_changed() -> set[str]:
    """The parameters that the reader changed to start this run of the page."""
    return set(st.session_state["just changed"])


def _bound(name: str, value: object, also: Mapping[str, object] | None = None) -> dict[str, Any]:
    """A widget's key and callback. A change sets the parameters in `also` too."""
    key = f"url-{name}"
    # Sending a value back to the widget that it came from would undo whatever the reader has done since.
    if name not in just_changed() or st.session_state.get(key) != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: change({**(also or {}), name: st.session_state[key]})}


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
    st.selectbox(
        label, list(options), format_func=options.__getitem__, **_bound(name, value, dict.fromkeys(resets)), **look
    )
    return value


def switch(
    name: str,
    label: str,
    options: Mapping[str, str],
    resets: tuple[str, ...] = (),
    default: str | None = None,
    **look: Any,
) -> str:
    value = _one_of(name, options, default)
    look = {"label_visibility": "collapsed"} | look
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        **_bound(name, value, dict.fromkeys(resets)),
        **look,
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


def texts(fields: Mapping[str, tuple[str, str]]) -> list[str]:
    """Boxes side by side, from each parameter's label and default. Typing in one puts all of them in the address."""
    values = {name: read(name, default, str) for name, (_, default) in fields.items()}

    def typed() -> None:
        change({name: st.session_state[f"url-{name}"] for name in fields})

    for column, (name, (label, _)) in zip(st.columns(len(fields)), fields.items(), strict=True):
        st.session_state[f"url-{name}"] = values[name]
        column.text_input(label, key=f"url-{name}", on_change=typed)
    if max(map(len, values.values())) > access.LONGEST_TYPED and not access.is_owner():
        raise HeadscopeError(f"A visitor's sentence may have {access.LONGEST_TYPED} characters.", "Shorten it.")
    return list(values.values())
