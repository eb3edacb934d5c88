"""Getting the user's own pairs: an upload, pasted text or a path, with a preview and any questions."""

from itertools import islice
from pathlib import Path

import pandas as pd
import streamlit as st

from headscope.core import paths
from headscope.core.data import tables
from headscope.core.data.hints import NO_COLUMN, AmbiguousError, Hints
from headscope.core.data.reading import OWN_COLUMNS, TEMPLATE, Reader
from headscope.core.data.suites import OwnSuite, Suite, open_suite
from headscope.core.errors import HeadscopeError, explained

from . import access, downloads, text

OWN = {"upload": "Upload files", "paste": "Paste text", "path": "A file or folder on this machine"}
NAMED = {"blimp": "BLiMP", "starter": "Starter suite"}
ORDERS = {"good-first": "The grammatical one comes first", "bad-first": "The ungrammatical one comes first"}
LABELS = {"paradigm_column": "Paradigms", "phenomenon_column": "Phenomena"}
PASTE_HINT = "Agreement:\n(1) a. The heron wades slowly.\n    b. *The heron wade slowly."
PREVIEWED, NOTES_SHOWN = 5, 100
Source = dict[str, bytes] | Path


def pick_suite(named: bool) -> Suite | None:
    """None until there is a suite that was understood. `named` also offers BLiMP and the starter suite."""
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
    answers: dict[tuple[str, ...], Hints] = {}
    paradigm, phenomenon = (st.session_state.get(f"{name} {given[1]}") for name in LABELS)
    labels = Hints(paradigm_column=paradigm, phenomenon_column=phenomenon)
    while True:
        try:
            suite, notes = _read(*given, labels, answers)
            break
        except AmbiguousError as doubt:
            if doubt.topic in answers or not (answer := _ask(doubt)):
                return None
            answers[doubt.topic] = answer
        except HeadscopeError as error:
            text.notice(explained(error).on_page)
            _label_columns([], given[1])
            return None
    _preview(suite, notes)
    _label_columns(list(suite.table.columns[len(OWN_COLUMNS) :]), given[1])
    return suite


def _label_columns(others: list[str], stamp: object) -> None:
    """For headers that were not recognised, or were mistaken."""
    others = st.session_state.setdefault(f"columns {stamp}", others)
    with st.expander("Choose the columns that name paradigms and phenomena"):
        for column, (name, label) in zip(st.columns(2), LABELS.items(), strict=True):
            column.selectbox(label, [NO_COLUMN, *others], None, key=f"{name} {stamp}", placeholder="By the usual names")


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
    label = "Spreadsheets with a column of good and one of bad sentences, JSON, or starred lines of text"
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


def _read(
    name: str, stamp: object, source: Source, labels: Hints, answers: dict[tuple[str, ...], Hints]
) -> tuple[OwnSuite, list[str]]:
    """Once for each input, and not on every click."""
    if st.session_state.get("suite stamp") != stamp:
        st.session_state.update({"suite stamp": stamp, "suite readings": {}})
    readings, key = st.session_state["suite readings"], (labels, *answers.items())
    if key not in readings:
        reader = Reader(labels, dict(answers))
        try:
            table = reader.path(source) if isinstance(source, Path) else reader.files(source)
            readings[key] = OwnSuite(name, table), reader.notes
        except (HeadscopeError, OSError) as error:
            readings[key] = explained(error)
    if isinstance(readings[key], HeadscopeError):
        raise readings[key]
    suite, notes = readings[key]
    return suite, notes


def _ask(doubt: AmbiguousError) -> Hints | None:
    text.notice(f"{doubt.question} It begins like this:")
    width = min(max(map(len, doubt.sample)), 12)
    text.table([f"Column {n + 1}" for n in range(width)], [[cell[:80] for cell in row[:width]] for row in doubt.sample])
    if not doubt.columns:
        order = st.radio("In each pair of lines", list(ORDERS), index=None, format_func=ORDERS.__getitem__)
        return Hints(order=order) if order else None
    places = {place: f"Column {place + 1}: {cell[:40]}" for place, cell in enumerate(doubt.columns)}
    left, middle, right = st.columns(3)
    good = left.selectbox("Grammatical sentences", list(places), None, places.__getitem__, key=f"good {doubt.topic}")
    bad = middle.selectbox("Ungrammatical sentences", list(places), None, places.__getitem__, key=f"bad {doubt.topic}")
    first = right.selectbox("The first row is", ["a header", "a pair"], None, key=f"header {doubt.topic}")
    if good is None or bad is None or first is None:
        return None
    return Hints(str(good + 1), str(bad + 1), header=first == "a header")


def _preview(suite: OwnSuite, notes: list[str]) -> None:
    count = len(suite.phenomena)
    text.finding(f"Understood: {len(suite.table):,} pairs in {count:,} paradigm{'s' * (count != 1)}.")
    shown = suite.table.groupby("paradigm", sort=False).head(max(PREVIEWED // count, 1)).head(NOTES_SHOWN)
    rows = [
        (name, phenomenon, suite.size(name), text.pair(good, bad))
        for name, phenomenon, good, bad in shown[["paradigm", "phenomenon", "good", "bad"]].to_numpy()
    ]
    text.table(
        ["Paradigm", "Phenomenon", "Pairs", "The first ones, with the ungrammatical sentence starred"], rows, tall=True
    )
    if notes:
        text.table([f"⚠ {len(notes):,} to check"], [[each] for each in notes[:NOTES_SHOWN]], tall=True)
        downloads.save("notes", pd.DataFrame({"note": notes}))
