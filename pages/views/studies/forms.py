"""The Studies page's forms."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.data.nli import TASKS
from headscope.core.data.suites import Suite
from headscope.core.erasure.erasers import DEFAULT_ERASERS, ERASERS
from headscope.core.errors import HeadscopeError
from headscope.core.making import names
from headscope.core.making.plan_erasure import parse_layers
from headscope.core.making.plan_heads import MULTILINGUAL_MODEL
from headscope.core.making.requests import ErasureRequest, HeadsRequest
from headscope.core.models.judges import JUDGES
from headscope.core.serving import questions
from headscope.pages.widgets import access, jobs, text
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.suite_input import pick_suite
lazy from headscope.core.making.forecast import Forecast

from . import first_map

MODELS = {
    "openai-community/gpt2": "GPT-2: English, and quick",
    "google-bert/bert-base-cased": "BERT: English",
    "FacebookAI/roberta-base": "RoBERTa: English",
    "distilbert/distilbert-base-uncased": "DistilBERT: English, half the size",
    "FacebookAI/xlm-roberta-base": "XLM-R: many languages",
    MULTILINGUAL_MODEL: "Multilingual BERT: many languages",
}
"""The first is the default for English, and the last for other languages."""
GAMES = {"margin": "The margin that it adds", "paper": "The accuracy that it adds, as in the paper"}
BORROW = "borrow "


def models_for(suite: Suite) -> dict[str, str]:
    return MODELS if suite.looks_english else dict(reversed(MODELS.items()))


def pick_model(models: Mapping[str, str]) -> str:
    choices = {**models, "": "Another model…"}
    chosen = st.selectbox("Model (it must know the language)", list(choices), format_func=choices.__getitem__)
    return chosen or st.text_input("Its name on Hugging Face, or its folder on this machine").strip().strip('"')


def heads() -> None:
    first_map.get_ready()
    if not (suite := pick_suite(named=True)):
        return
    donors = {name: study for name, study in access.library().with_maps().items() if study.has_adapter}
    judges = {"": "Choose for me"} | {name: kind.title for name, kind in JUDGES.items()}
    judges |= {BORROW + name: f"Borrow the classifier of {name}" for name in donors}
    left, right = st.columns([3, 2])
    judge = right.selectbox("Judge", list(judges), format_func=judges.__getitem__)
    donor = donors.get(judge.removeprefix(BORROW)) if judge.startswith(BORROW) else None
    with left:
        model = donor.settings.model if donor else pick_model(models_for(suite))
        if donor:
            st.text_input("Model", model, disabled=True)
    paradigms = st.multiselect("Paradigms", suite.select(), format_func=title, placeholder="All")
    with st.expander("More choices"):
        game = st.selectbox("A head gets credit for", list(GAMES), format_func=GAMES.__getitem__)
        revision = st.text_input(
            "Revision of the model: a branch, tag or commit", placeholder="The latest", disabled=bool(donor)
        )
    request = HeadsRequest("", model, suite=suite, paradigms=tuple(paradigms), game=game)
    if donor:
        request = replace(request, adapter_from=donor.name)
    else:
        request = replace(request, judge=judge or None, revision=revision.strip() or None)
    _start(request, f"{PurePath(suite.name).stem}-{PurePath(model).name}")


def erasure() -> None:
    access.require_owner()
    left, right = st.columns(2)
    with left:
        model = pick_model({ErasureRequest.model: "RoBERTa large, fine-tuned on MNLI"})
        treebank = st.text_input("Treebank: a CoNLL-U file or folder on this machine", placeholder="English EWT")
        concept = st.text_input("Concept: subjecthood, number, or a feature, as in Case=Nom,Acc", "subjecthood").strip()
        labels = st.text_input("The model's labels in order, if it does not name them", placeholder="As it names them")
    with right:
        erasers = st.multiselect("Erasers", list(ERASERS), DEFAULT_ERASERS, lambda name: ERASERS[name].title)
        tasks = st.multiselect("Tasks", list(TASKS), ErasureRequest.tasks, TASKS.__getitem__)
        typed = st.text_input("Layers, such as 9,12 or 8-15", placeholder="All")
        limit = int(st.number_input("Pairs of each task", 1, 28_000, 200, 100))
    request = ErasureRequest(
        "",
        model,
        labels=tuple(labels.split(",")) if labels.strip() else (),
        treebank=treebank.strip() or ErasureRequest.treebank,
        concept=concept,
        layers=tuple(parse_layers(typed)) if typed.strip() else None,
        erasers=tuple(erasers),
        tasks=tuple(tasks),
        limit=limit,
    )
    _start(request, f"erase-{concept}")


def _start(request: HeadsRequest | ErasureRequest, suggestion: str) -> None:
    """The request gets its name here."""
    if not request.model:
        return

    def draw(found: Forecast) -> None:
        text.finding(
            f"On this machine, expect the first result in about {text.duration(found.first)} and all in about "
            f"{text.duration(found.whole)}, after any download. {found.note.replace('`', '')}"
        )

    live, forecast = Live(), questions.ForecastOf(request, access.library())
    starting = st.container()
    # It is asked for first, so that typing a name does not make it start again.
    if isinstance(request, HeadsRequest):
        first_map.show(live, request)
    with starting:
        live.show(forecast, draw, "Timing this machine…")
    with starting, st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the study", names.suggest(access.library(), suggestion), width=360).strip()
        mistake = _name_mistake(name)
        blocked = bool(mistake or live.error(forecast))
        clicked = st.button("Start", type="primary", disabled=blocked) and not blocked
    if mistake:
        with starting:
            text.notice(mistake)
    if clicked:
        live.leave()
        jobs.start(replace(request, name=name))
    live.finish()
    if live.error(forecast) and not blocked:  # The error came after the button was drawn.
        st.rerun()


def _name_mistake(name: str) -> str:
    try:
        names.vacant(access.library(), name)
    except HeadscopeError as error:
        return error.on_page
    return ""
