"""Getting the user's own pairs or designs: an upload, pasted text or a path, with a preview and any questions."""

from itertools import islice
from pathlib import Path
from typing import Any

import streamlit as st

from headscope.core import paths
from headscope.core.data import tables
from headscope.core.data.design import DESIGN_COLUMN
from headscope.core.data.hints import NO_COLUMN, AmbiguousError, Ask, Hints
from headscope.core.data.predictions import TOLERANCE
from headscope.core.data.reading import OWN_COLUMNS, TEMPLATE, Reader
from headscope.core.data.suites import OwnSuite, Suite, open_suite
from headscope.core.errors import HeadscopeError, explained

from . import access, text
from .suite_preview import Understood, preview

OWN = {"upload": "Upload files", "paste": "Paste text", "path": "A file or folder on this machine"}
NAMED = {"blimp": "BLiMP", "starter": "Starter suite", "multilingual": "Five languages"}
LABELS = {"paradigm_column": "Paradigms", "phenomenon_column": "Phenomena"}
PASTE_HINT = "Agreement:\n(1) a. The heron wades slowly.\n    b. *The heron wade slowly."
OF_DESIGNS = {
    "factors": ("The columns that are factors, with commas between them", "Those that vary within items"),
    "formula": ("A formula, in place of a contrast or the file's own", "(critical;%a%) > (critical;%b%)"),
    "margin": ("The comparisons whose effects a study adds up, by their numbers", "All with < or >"),
    "tolerance": ("How many bits apart the sides of = may be", str(TOLERANCE)),
}
"""Each hint's label, and what stands in its empty box."""
LONGEST_LABEL = 40
"""A phone cuts a longer one off, so it is repeated beneath its list."""
type Source = dict[str, bytes] | Path


def pick_suite(named: bool) -> Suite | None:
    """None until there is a suite that was understood. `named` also offers the suites that Headscope knows."""
    access.require_owner()
    ways = OWN | (NAMED if named else {})
    way = st.segmented_control(
        "Sentences",
        list(ways),
        default="upload",
        required=True,
        format_func=ways.__getitem__,
        key=f"way {named}",
        persist_state="session",
    )
    if way in NAMED:
        return open_suite(way)
    if not (given := _source(way)):
        return None
    read = _understood(*given)
    if read:
        preview(read)
    _more_hints(list(read.suite.table.columns[len(OWN_COLUMNS) :]) if read else None, given[1])
    return read.suite if read else None


def _understood(name: str, stamp: object, source: Source) -> Understood | None:
    """Read the source, and ask whatever that takes. One answer may lead to another question."""
    answers: dict[tuple[str, ...], Hints] = {}
    said: dict[str, Any] = {hint: st.session_state.get(f"{hint} {stamp}") or None for hint in (*LABELS, *OF_DESIGNS)}
    try:
        while True:
            try:
                return _read(name, stamp, source, Hints(**said), answers)
            except AmbiguousError as doubt:
                if doubt.topic in answers:
                    raise
                if not (answer := _ask(doubt)):
                    return None
                answers[doubt.topic] = answer
    except HeadscopeError as error:
        text.notice(explained(error).on_page)
        return None


def _more_hints(columns: list[str] | None, stamp: object) -> None:
    """For headers that were not recognised or were mistaken, and for what a design predicts."""
    others = [] if columns is None else [name for name in columns if name != DESIGN_COLUMN]
    # A column that was chosen is no longer among the others, so the first reading's are kept.
    others = st.session_state[f"columns {stamp}"] = st.session_state.get(f"columns {stamp}") or others
    with st.expander("Choose the columns that name paradigms and phenomena"):
        for column, (name, label) in zip(st.columns(2), LABELS.items(), strict=True):
            column.selectbox(label, [NO_COLUMN, *others], None, key=f"{name} {stamp}", placeholder="By the usual names")
    with st.expander("For designs: other factors, a formula of your own, the margin"):
        for name, (label, usual) in OF_DESIGNS.items():
            st.text_input(label, key=f"{name} {stamp}", placeholder=usual)


def _source(way: str) -> tuple[str, object, Source] | None:
    """A name for the suite, something that changes when it does, and the thing to read."""
    if way == "paste":
        pasted = st.text_area(
            "One sentence to a line, with the ungrammatical ones starred",
            placeholder=PASTE_HINT,
            height=160,
            key="pasted",
            persist_state="session",
        )
        return (
            ("pasted pairs", hash(pasted), {"Pasted pairs": pasted.encode(errors="replace")})
            if pasted.strip()
            else None
        )
    if way == "path":
        if not (typed := st.text_input("Its path", key="path", persist_state="session").strip().strip('"')):
            return None
        if not (path := paths.typed(typed)).exists():
            text.notice(f"There is no file or folder at {typed}.")
            return None
        inside = (each.stat().st_mtime_ns for each in islice(path.rglob("*"), 10_000) if each.is_file())
        return path.resolve().name, hash((path, path.stat().st_mtime_ns, *inside)), path
    label = "Spreadsheets of pairs or of a factorial design, SyntaxGym's JSON, or starred lines of text"
    files = st.file_uploader(label, [*tables.SUFFIXES], accept_multiple_files=True)
    st.download_button(
        "Download a template",
        "\ufeff" + TEMPLATE,
        "pairs.csv",
        "text/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    contents: dict[str, bytes] = {}
    for number, file in enumerate(files, start=1):
        contents[f"{number}/{file.name}" if file.name in contents else file.name] = file.getvalue()
    name = files[0].name if len(files) == 1 else f"{len(files)} uploaded files"
    return (name, tuple(file.file_id for file in files), contents) if files else None


def _read(name: str, stamp: object, source: Source, labels: Hints, answers: dict[tuple[str, ...], Hints]) -> Understood:
    """Once for each input, and not on every click."""
    if st.session_state.get("suite stamp") != stamp:
        st.session_state.update({"suite stamp": stamp, "suite readings": {}})
    readings, key = st.session_state["suite readings"], (labels, *answers.items())
    if key not in readings:
        reader = Reader(labels, dict(answers))
        try:
            table = reader.path(source) if isinstance(source, Path) else reader.files(source)
            readings[key] = Understood(OwnSuite(name, table), reader.notes, reader.lines)
        except (HeadscopeError, OSError) as error:
            readings[key] = explained(error)
    if isinstance(readings[key], HeadscopeError):
        raise readings[key]
    read: Understood = readings[key]
    return read


def _ask(doubt: AmbiguousError) -> Hints | None:
    """None until every part of the question has an answer."""
    text.notice(f"{doubt.question} It begins like this:")
    width = min(max(map(len, doubt.sample)), 12)
    rows = [[text.sentence(cell[:80]) for cell in row[:width]] for row in doubt.sample]
    text.table([f"Column {n + 1}" for n in range(width)], rows)
    chosen = {}
    for column, ask in zip(st.columns(len(doubt.asks)), doubt.asks, strict=True):
        with column:
            chosen[ask.field] = _control(ask, f"{ask.field} {doubt.topic} {ask.choices}")
    return None if any(value is None for value in chosen.values()) else doubt.answer(chosen)


def _control(ask: Ask, key: str) -> object:
    """A drop-down list shows the user's words as they are. Radio buttons would read them as Markdown."""
    labels = {choice.value: choice.label for choice in ask.choices}
    if ask.several:
        return st.multiselect(ask.prompt, list(labels), format_func=labels.__getitem__, key=key) or None
    value = st.selectbox(ask.prompt, list(labels), None, labels.__getitem__, key=key)
    if value is not None and len(labels[value]) > LONGEST_LABEL:
        text.caption(f"{labels[value]}.")
    return value
