"""The Studies page's quick look: surprisals and verdicts, with no study."""

from pathlib import PurePath

import streamlit as st

from headscope.core.analysis.surprisals import Surprisals
from headscope.core.data.catalogue import title
from headscope.core.making.scoring import Scored
from headscope.core.serving.questions import QuickLook
from headscope.pages.widgets import downloads, surprisals, text
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.suite_input import pick_suite

from .forms import models_for, pick_model

MOST_ITEMS, LISTED = 5000, 300
_TAGS = {True: text.tag("holds", "cool"), False: text.tag("fails", "warm")}
_ASKED = "quick look"


def quick_look() -> None:
    text.caption("How surprising does a model find each word, and do your predictions hold? This makes no study.")
    if not (suite := pick_suite(named=True)):
        return
    left, right = st.columns(2)
    with left:
        model = pick_model(models_for(suite))
    paradigms = right.multiselect("Paradigms", suite.select(), format_func=title, placeholder="All")
    asked = QuickLook(suite, tuple(paradigms), model)
    if st.button("Score", type="primary", disabled=not model):
        st.session_state[_ASKED] = asked
    if st.session_state.get(_ASKED) != asked:
        return
    if sum(map(suite.size, suite.select(paradigms))) > MOST_ITEMS:
        text.notice(f"This page scores {MOST_ITEMS:,} items at most. Choose fewer paradigms, or use `headscope score`.")
        return
    live = Live()
    scored = live.needed(asked, "Scoring…")
    live.finish()
    if scored:
        downloads.about(None, PurePath(suite.name).stem, credit=f"Surprisal in {PurePath(model).name}, by Headscope.")
        _results(scored)


def _results(scored: Scored) -> None:
    for note in scored.notes:
        text.caption(f"⚠ {note}")
    summary = scored.surprisals.summary()
    rows = [
        (title(row["paradigm"]), surprisals.holds(row), surprisals.chance(row), row["formula"])
        for row in summary.to_dict("records")
    ]
    text.table(["Paradigm", "Holds (95% interval)", "Chance", "Formula"], rows, tall=True)
    text.caption(surprisals.CHANCE)
    downloads.save("formulas", summary)
    names = list(dict.fromkeys(summary["paradigm"]))
    name = st.selectbox("Look at the paradigm", names, format_func=title) if len(names) > 1 else names[0]
    own = scored.surprisals.of(name)
    surprisals.by_region(name, own)
    _items(own)
    downloads.save("effects", scored.surprisals.effects())
    places = range(len(own.readings))
    place = st.selectbox("Word by word: item", places, format_func=lambda at: own.readings[at].item.name)
    surprisals.words(own.readings[place])
    downloads.save("words", scored.surprisals.words())
    text.caption("The saved tables of effects and of words have every paradigm and item. R reads them with read.csv.")


def _items(own: Surprisals) -> None:
    rows = []
    for reading in own.readings[:LISTED]:
        verdicts = [
            f"{text.signed(each.effect, '.2f')} {_TAGS[each.holds]}" for each in reading.item.verdicts(reading.regions)
        ]
        first = next(iter(reading.item.shown().values()))
        rows.append((reading.item.name, text.sentence(first), text.Html("<br>".join(verdicts))))
    text.table(["Item", "Its first sentence", "Effect of each comparison, in bits"], rows, tall=True)
    if len(own.readings) > LISTED:
        text.caption(f"These are the first {LISTED} of {len(own.readings):,} items.")
