"""The Erasure page's views that run the model on what the reader types."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from headscope.core.data.treebank import Concept
from headscope.core.erasure.erasers import ERASERS, title
from headscope.core.figures import erasure as figures
from headscope.core.live.entail import typed
from headscope.core.serving import questions
from headscope.core.studies.erasure import ErasureStudy
from headscope.pages.widgets import downloads, text, url
from headscope.pages.widgets.live import Live

from .stored import pick_erasers

STRENGTHS = {"0.5": "0.5: half", "1": "1: mirror", "2": "2: double", "4": "4"}


def own_pair(study: ErasureStudy) -> None:
    premise, hypothesis = url.texts(
        {
            "premise": ("Premise", "The baker was thanked by the pilots."),
            "hypothesis": ("Hypothesis", "The pilots thanked the baker."),
        }
    )
    pair, layers = (typed(premise, "premise"), typed(hypothesis, "hypothesis")), study.fitted()
    columns, most = st.columns([3, 3, 2], gap="medium"), study.settings.classifiers
    with columns[0]:
        layer = url.among("layer", "Layer", layers, layers[len(layers) // 2])
    with columns[1]:
        directions = url.number(st.slider, "directions", "Directions removed", range(most + 1), most)
    with columns[2]:
        strength = float(url.select("strength", "AlterRep's strength", STRENGTHS, "1"))
    here = questions.Entailment(study, *pair, tuple(ERASERS), (layer,), directions, strength)
    live, (left, right) = Live(), st.columns(2, gap="medium")
    with left:
        live.show(here, lambda table: _verdicts(table, layer), "Asking the model…")
    with right:
        place = st.container()
        everywhere = replace(
            here, erasers=tuple(pick_erasers(list(ERASERS))), layers=tuple(layers), priority=questions.SOON
        )
        with place:
            about = f"Premise: “{premise}” Hypothesis: “{hypothesis}” Directions removed: {directions}."
            live.show(everywhere, lambda table: _by_layer(table, about), "Editing each layer in turn…", quiet=True)
    live.finish()


def _verdicts(table: pd.DataFrame, layer: int) -> None:
    before = table["prediction"][0]
    text.table(
        [f"At layer {layer}", "Directions", "Prediction", "Entailment"],
        [
            (
                text.swatch(figures.colour(row["eraser"]), title(row["eraser"])),
                row["directions"],
                text.tag(row["prediction"], "warm" * (row["prediction"] != before)),
                f"{row['entailment']:.1%}",
            )
            for row in table.to_dict("records")
        ],
    )
    downloads.save("predictions", table)


def _by_layer(table: pd.DataFrame, about: str) -> None:
    figure = figures.by_layer(
        table[1:], "entailment", "At every layer", "Entailment", {"": table["entailment"][0]}, 320
    )
    downloads.chart("entailment", figure.update_yaxes(range=[-0.03, 1.03]), table, about)


def own_sentence(study: ErasureStudy) -> None:
    (given,) = url.texts({"sentence": ("Sentence", "The goose that the farmer chased bit a postman.")})
    sentence = typed(given, "sentence")
    classes, live = Concept(study.settings.concept).classes, Live()

    def draw(table: pd.DataFrame) -> None:
        downloads.chart("words", figures.words(table, classes), table)
        text.caption(
            "Each layer's first probe, on each word's first piece. The probes were trained on nouns of the two classes "
            "alone, and must call every word one or the other, so read only the nouns."
        )

    live.show(questions.WordScores(study, sentence), draw, "Reading the sentence…")
    live.finish()
