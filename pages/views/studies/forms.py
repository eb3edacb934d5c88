"""The Studies page's forms."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.data.nli import TASKS
from headscope.core.data.suites import OwnSuite, Suite
from headscope.core.erasure.erasers import DEFAULT_ERASERS, ERASERS
from headscope.core.errors import HeadscopeError
from headscope.core.pipelines import erase_plan, questions, results
from headscope.core.pipelines.lab import has_adapter
from headscope.core.pipelines.live import Question
from headscope.core.pipelines.plan import MULTILINGUAL_MODEL
from headscope.core.store import library
from headscope.pages.widgets import access, jobs, text
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.suite_input import pick_suite

if TYPE_CHECKING:
    from headscope.core.pipelines.forecast import Forecast

MODELS = {
    "openai-community/gpt2": "GPT-2: English, and quick",
    "google-bert/bert-base-cased": "BERT: English",
    "FacebookAI/roberta-base": "RoBERTa: English",
    "distilbert/distilbert-base-uncased": "DistilBERT: English, half the size",
    "FacebookAI/xlm-roberta-base": "XLM-R: many languages",
    MULTILINGUAL_MODEL: "Multilingual BERT: many languages",
}
"""The first is the default for English, and the last for other languages."""
JUDGES = {"": "Choose for me", "likelihood": "Likelihood: no training", "classifier": "Train a classifier"}
BORROW = "borrow "


def _model(models: Mapping[str, str]) -> str:
    choices = {**models, "": "Another model…"}
    chosen = st.selectbox("Model (it must know the language)", list(choices), format_func=choices.__getitem__)
    return chosen or st.text_input("Its name on Hugging Face, or its folder on this machine").strip().strip('"')


def heads() -> None:
    if not (suite := pick_suite(named=True)):
        return
    donors = {name: study for name, study in results.browsable().items() if has_adapter(study)}
    judges = JUDGES | {BORROW + name: f"Borrow the classifier of {name}" for name in donors}
    left, right = st.columns([3, 2])
    judge = right.selectbox("Judge", list(judges), format_func=judges.__getitem__)
    donor = donors.get(judge.removeprefix(BORROW)) if judge.startswith(BORROW) else None
    with left:
        model = (
            donor.settings.model if donor else _model(MODELS if suite.looks_english else dict(reversed(MODELS.items())))
        )
        if donor:
            st.text_input("Model", model, disabled=True)
    paradigms = st.multiselect("Paradigms", suite.select(), format_func=title, placeholder="All")
    options: dict[str, Any] = {"model": model, "paradigms": paradigms}
    options |= {"adapter_from": donor.name} if donor else {"judge": judge or None}
    forecast = questions.HeadsForecast(model, suite, tuple(paradigms), "borrowed" if donor else judge or None)
    _start("attribute", options, forecast, f"{PurePath(suite.name).stem}-{PurePath(model).name}", suite)


def erasure() -> None:
    access.require_owner()
    left, right = st.columns(2)
    with left:
        model = _model({erase_plan.DEFAULT_MODEL: "RoBERTa large, fine-tuned on MNLI"})
        treebank = st.text_input("Treebank: a CoNLL-U file or folder on this machine", placeholder="English EWT")
        concept = st.text_input("Concept: subjecthood, number, or a feature, as in Case=Nom,Acc", "subjecthood").strip()
        labels = st.text_input("The model's labels in order, if it does not name them", placeholder="As it names them")
    with right:
        erasers = st.multiselect("Erasers", list(ERASERS), DEFAULT_ERASERS, ERASERS.__getitem__)
        tasks = st.multiselect("Tasks", list(TASKS), erase_plan.DEFAULT_TASKS, TASKS.__getitem__)
        typed = st.text_input("Layers, such as 9,12 or 8-15", placeholder="All")
        limit = int(st.number_input("Pairs of each task", 1, 28_000, 200, 100))
    layers = erase_plan.parse_layers(typed) if typed.strip() else None
    options = {"model": model, "concept": concept, "layers": layers, "erasers": erasers, "tasks": tasks, "limit": limit}
    options |= {"treebank": treebank.strip() or "ewt", "labels": labels.split(",") if labels.strip() else []}
    forecast = questions.ErasureForecast(model, tuple(layers or ()), len(erasers), tuple(tasks), limit)
    _start("erase", options, forecast, f"erase-{concept}")


def _start(
    verb: str, options: dict[str, Any], forecast: "Question[Forecast]", suggestion: str, suite: Suite | None = None
) -> None:
    if not options["model"]:
        return

    def draw(found: "Forecast") -> None:
        text.finding(
            f"On this machine, expect the first result in about {text.duration(found.first)} and all in about "
            f"{text.duration(found.whole)}, after any download. {found.note.replace('`', '')}"
        )

    live = Live()
    live.show(forecast, draw, "Timing this machine…")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the study", library.free_name(suggestion), width=360).strip()
        mistake = _name_mistake(name)
        blocked = bool(mistake or live.error())
        clicked = st.button("Start", type="primary", disabled=blocked) and not blocked
    if mistake:
        text.notice(mistake)
    if clicked:
        own = suite if isinstance(suite, OwnSuite) else None
        named = {"suite": suite.name} if suite and not own else {}
        jobs.start(library.vacant(name).name, verb, options | named | {"name": name}, own)
    live.finish()
    if live.error() and not blocked:  # The error came after the button was drawn.
        st.rerun()


def _name_mistake(name: str) -> str:
    try:
        library.vacant(name)
    except HeadscopeError as error:
        return error.on_page
    return ""
