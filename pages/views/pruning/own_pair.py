"""The Pruning page's view of a pair that the reader types."""

import numpy as np
import streamlit as st

from headscope.core.analysis.maps import HeadMap
from headscope.core.data.suites import open_suite
from headscope.core.errors import explained
from headscope.core.figures import heads, pruning
from headscope.core.live.pair import typed_pair
from headscope.core.serving import questions
from headscope.pages.widgets import downloads, text, url
from headscope.pages.widgets.live import Live

from .pairs import verdict

WHEN = ("before", "after")


def _example(score: questions.Score) -> tuple[str, str]:
    """Two sentences to start from. Of a design, the first that grammar favours and the first other that it does not."""
    settings, starter = score.study.settings, open_suite("starter")
    is_blimp = settings.suite == "blimp" and not settings.own_suite
    terms = (starter if is_blimp else score.study.suite()).paradigm(score.paradigm).listed[0].terms
    good = max(terms, key=lambda term: term.weight).sentence
    return good, next((term.sentence for term in terms if term.weight < 0 and term.sentence != good), good)


def own_pair(live: Live, score: questions.Score) -> None:
    study, grid = score.study, score.study.grid
    example, classifier = _example(score), bool(study.settings.training)
    good, bad = url.texts({"good": ("Grammatical sentence", example[0]), "bad": ("Ungrammatical sentence", example[1])})
    if "good" in st.query_params or "bad" in st.query_params:
        cleared = {"good": None, "bad": None}
        st.button("Use this paradigm's example", type="tertiary", on_click=url.change, args=(cleared,))
    item = typed_pair(good, bad)
    about = (study, item, score.ablation)
    judged = questions.PairScore(*about)

    def judgement() -> None:
        if error := live.error(judged):
            text.notice(explained(error).on_page)
        elif pruned := live.value(judged):
            row = pruned.sentences().iloc[0]
            text.table(
                ["Your pair", "Margin (confidence), all on", f"With {text.parts(score.ablation)} off", "Verdict"],
                [
                    (
                        text.pair(item.good, item.bad),
                        *(f"{row[f'margin_{when}']:z.2f} ({row[f'confidence_{when}']:.0%})" for when in WHEN),
                        verdict(row["margin_before"], row["margin_after"]),
                    )
                ],
            )
            if classifier:
                text.caption("The mean of both orders. Your sentences are outside the classifier's training.")
        else:
            text.caption("Judging…")

    live.part([judged], judgement)
    if url.switch("detail", "Detail", {"heads": "Which heads decide it", "attention": "Where a head looks"}) == "heads":
        _deciding_heads(live, questions.DecidingHeads(*about))
    else:
        names = grid.names(range(grid.size))
        strongest = names[study.maps().mean([score.paradigm]).ranking[0]]
        name = url.select("head", "Head", {name: name for name in names}, strongest, width=140)
        _attention(live, questions.Attention(*about, names.index(name)))


def _about(question: questions.DecidingHeads | questions.Attention) -> str:
    off = ", ".join(question.study.grid.names(question.ablation.heads)) or "none"
    neurons = f" Neurons off: {len(question.ablation.neurons)}." if question.ablation.neurons else ""
    return f"The pair: “{question.item.good}” and “*{question.item.bad}”. Heads off: {off}.{neurons}"


def _deciding_heads(live: Live, question: questions.DecidingHeads) -> None:
    grid = question.study.grid

    def draw() -> None:
        if (table := live.value(question)) is not None:
            effects = HeadMap(grid, table["effect"].to_numpy(), np.zeros(grid.size))
            heading = f"Heads {', '.join(grid.names(effects.ranking[:3]))} help most with this pair"
            figure = heads.heatmap(effects, heading, label="Margin added (nats)", height=380)
            downloads.chart("deciding-heads", figure, table, _about(question))
            text.caption("The pair's margin with each head on, less its margin with that head off, under your mask.")
        elif not live.error(question):
            text.caption(f"Flipping each of the {grid.size} heads…")

    live.part([question], draw)


def _attention(live: Live, question: questions.Attention) -> None:
    grid = question.study.grid

    def draw() -> None:
        if (table := live.value(question)) is not None:
            state = ", which is off, would look" if question.head in question.ablation.heads else " looks"
            heading = f"Where head {grid.name(question.head)}{state}"
            downloads.chart("attention", pruning.attention(table, heading), table, _about(question))
            in_last_layer = question.head >= grid.size - grid.heads
            last = " In the last layer only the top row reaches the verdict." if in_last_layer else ""
            reads = "This is the grammatical sentence. An idle head often rests on the first token."
            if question.study.settings.training:
                reads = f"The model reads both sentences at once. An idle head often rests on a separator.{last}"
            text.caption(reads)
        elif not live.error(question):
            text.caption("Reading the pair…")

    live.part([question], draw)
