"""The Pruning page's view of lesions: the chosen one, its neurons, and all of them side by side."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from headscope.core.ablation import NEURONS, WAYS_OFF
from headscope.core.data import probes
from headscope.core.data.catalogue import title
from headscope.core.figures import lesions as figures
from headscope.core.lesions import tables
from headscope.core.lesions.lesion import Lesion
from headscope.core.lesions.lesion import Score as Scored
from headscope.core.reports import lesions as reports
from headscope.core.serving.questions import NeuronWords, Score
from headscope.core.studies.lesions import Shelf
from headscope.pages.widgets import access, downloads, grid, text, url
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.text import Html

CONTEXT_WORDS = 6


def view(live: Live, score: Score) -> None:
    shelf = Shelf.of(access.library(), score.study)
    mask = grid.current(shelf)
    if not (lesion := mask.lesion):
        _side_by_side(shelf)
        return
    parts = {"dose": "This lesion", "neurons": "What its neurons respond to", "all": "All lesions"}
    if lesion.kind != NEURONS or not lesion.size:
        del parts["neurons"]
    part = url.switch("about", "About", parts)
    if part == "dose":
        _one(lesion, mask.dose)
    elif part == "neurons":
        _neurons(live, score, lesion)
    else:
        _side_by_side(shelf)


def _one(lesion: Lesion, dose: int) -> None:
    verdict, target, rows = lesion.verdict, title(lesion.topic.name), tables.doses([lesion])
    how = f"{tables.what_was_spared(lesion)} Parts that are off give {WAYS_OFF[lesion.off]}."
    left, right = st.columns([3, 2])
    with left:
        downloads.chart("dose-curve", figures.dose_curve(rows, lesion.kind, dose, target, 300), rows, how)
    with right:
        text.finding(f"At its full dose, the lesion's verdict is “{verdict}”. {verdict.meaning}")
        text.caption(f"The verdict has stricter rules than the live sentence above. {_probe(lesion)}")
    text.table(
        [f"With all {text.counted(lesion.size, lesion.kind)} off", "Accuracy", "Pairs"],
        [(each.name, f"{each.baseline:.0%} → {each.pruned:.0%}", each.pairs) for each in _scores(lesion)],
    )
    downloads.save("lesion-parts", tables.parts([lesion]))
    text.caption(
        "These figures are stored, and leave out any heads that you click. They come from pairs and text that the "
        f"search never saw. {how} The saved table lists the lesion's {lesion.kind}."
    )


def _scores(lesion: Lesion) -> list[Scored]:
    """The target's paradigms, then what to hold them against, each under its name on the page."""
    found = [replace(each, name=title(each.name)) for each in lesion.paradigms]
    random = f"The target, with as many random {lesion.kind} off instead"
    found.append(Scored(random, sum(each.pairs for each in found), lesion.accuracy.before, lesion.random.target))
    more = {"The rest of its phenomenon": lesion.relatives, "The target in the starter suite": lesion.starter}
    return found + [replace(each, name=name) for name, each in more.items() if each]


def _probe(lesion: Lesion) -> str:
    reason = "Chance alone proves little, as a model that always picks one form is right half of the time too."
    if not (contrast := lesion.change("contrast")) or not (lines := probes.lines(lesion.topic.name)):
        return f"{reason} This target has no probe that would tell the two apart."
    return (
        f"{reason} So a probe tries both forms in both contexts, as in “{lines[0]}” The contrast between the contexts "
        f"goes from {contrast.before:z.1f} to {contrast.after:z.1f} nats."
    )


def _neurons(live: Live, score: Score, lesion: Lesion) -> None:
    names = lesion.part_names()
    options = {name: f"{place}. Neuron {name}" for place, name in enumerate(names, start=1)}
    chosen = st.selectbox("Neuron, in the order in which the search chose them", names, 0, options.__getitem__)

    def draw(table: pd.DataFrame) -> None:
        rows = table[table["neuron"] == chosen].to_dict("records")
        text.table(
            ["Where it is most active", "Activation", "This word's mean"],
            [
                (
                    _in_context(row["before"], row["word"], row["after"]),
                    f"{row['activation']:z.2f}",
                    f"{row['mean_activation']:z.2f} ({text.counted(row['occurrences'], 'uses')})",
                )
                for row in rows
            ],
        )
        downloads.save("neuron-words", table.assign(neuron="[" + table["neuron"] + "]"))
        text.caption(
            "The number before the colon is the neuron's layer. These are the words at which the neuron is most "
            "active in the whole model, among a few hundred grammatical sentences. They hint at its job, and do not "
            "prove it."
        )

    live.show(NeuronWords(score.study, tuple(names)), draw, "Reading sentences to see what drives each neuron…")


def _in_context(before: str, word: str, after: str) -> Html:
    start, end = " ".join(before.split()[-CONTEXT_WORDS:]), " ".join(after.split()[:CONTEXT_WORDS])
    marked = f"{text.safe(start)} <mark>{text.safe(word)}</mark> {text.safe(end)}"
    return Html(f"<div class='hs-good' dir='auto'>{marked}</div>")


def _side_by_side(shelf: Shelf) -> None:
    if not (lesions := shelf.readable()):
        making = "“Remove just this” searches for one." if access.is_owner() else "Its owner can search for one."
        text.caption(f"A lesion removes one piece of grammar and spares the rest. This study has none yet. {making}")
        return
    text.caption(f"What each lesion costs each phenomenon. To apply one, choose it above the grid. {reports.AIMED_FOR}")
    costs = tables.costs(lesions)
    downloads.chart("dissociation", figures.dissociation(costs), costs)
    overview = reports.overview(lesions)
    text.table(list(overview.columns), overview.to_numpy().tolist(), wide=True)
    downloads.save("lesions", tables.summary(lesions))
    text.caption(reports.VERDICTS)
    with st.expander("Method"):
        text.caption(reports.METHOD)
