"""The Pruning page's view in which the whole and the pruned model write."""

import streamlit as st

from headscope.core.data.prompts import BLANK, prompts
from headscope.core.live import generate
from headscope.core.live.generate import Utterance
from headscope.core.serving.questions import IsMasked, Score, Speech
from headscope.pages.widgets import access, downloads, text, url
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.text import Html

VISITORS_WORDS, OWNERS_WORDS = 30, 100


def hear(live: Live, score: Score) -> None:
    study = score.study
    if study.settings.judge_kind.trained:
        text.caption("This model was fine-tuned to choose between sentences. Choose an untouched one to hear it write.")
        return
    masked = study.settings.judge_kind.reads_both_ways or live.needed(IsMasked(study), "Loading the model…")
    if masked is None:
        return
    offered = prompts(score.paradigm, masked=masked) or [_from_suite(score, masked)]
    label = f"A sentence with {BLANK} for one word" if masked else "The beginning of a sentence"
    (prompt,) = url.texts({"prompt": (label, offered[0])})
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(offered) > 1:
            following = offered[(offered.index(prompt) + 1) % len(offered) if prompt in offered else 0]
            st.button("Another example", on_click=url.change, args=({"prompt": following},))
        allowed = range(1, (OWNERS_WORDS if access.is_owner() else VISITORS_WORDS) + 1)
        words = 1 if masked else url.number(st.slider, "words", "Words to write", allowed, generate.USUAL_WORDS)
    speech = Speech(study, prompt, score.ablation, words)
    headings = ["The whole model writes", f"With {text.parts(score.ablation)} off, it writes"]

    def draw() -> None:
        if both := live.value(speech):
            text.table(headings, [[_written(each) for each in both]])
            _likeliest(both)
        elif step := live.worker.step(speech):
            text.table(headings, [[_written(Utterance(prompt, f"{each} …")) for each in step.so_far]])
        else:
            live.status([speech], "Writing…")

    live.part([speech], draw)
    text.caption(
        "The marked words are the model's own, and may be false or offensive. It always takes its likeliest word. The "
        "example prompts are model-written. One sentence shows little: the figures above are of many pairs."
    )


def _from_suite(score: Score, masked: bool) -> str:
    """The first grammatical sentence, up to or with a blank for the first word that its partner does not have there."""
    good, *others = (sentence.split() for sentence in score.scored.listed[0].sentences)
    differing = (place for place, word in enumerate(good) if others and others[0][place : place + 1] != [word])
    place = next(differing, len(good) - 1)
    return " ".join([*good[:place], BLANK, *good[place + 1 :]] if masked else good[: max(place, 1)])


def _written(said: Utterance) -> Html:
    before, written, after = map(text.safe, (said.before, said.written, said.after))
    return Html(f"<div class='hs-good hs-written' dir='auto'>{before}<mark>{written}</mark>{after}</div>")


def _likeliest(both: tuple[Utterance, Utterance]) -> None:
    if not all(each.likeliest for each in both):
        return
    place = generate.parting(*both)
    shared = "".join(tokens[0][0] for tokens in both[0].likeliest[:place])
    last_words = " ".join((both[0].before + shared).split()[-4:])[-30:]
    where = "in the blank" if both[0].after else f"after “…{last_words}”"
    rows = zip(*(each.likeliest[place] for each in both), strict=False)
    text.table(
        [f"Likeliest {where}, whole", "Pruned"],
        [[f"{token.strip() or repr(token)}  {probability:.0%}" for token, probability in row] for row in rows],
    )
    downloads.save("likeliest", generate.likeliest_table(both))
