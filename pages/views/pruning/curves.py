"""The Pruning page's view of the stored curves."""

import streamlit as st

from headscope.core.ablation import WAYS_OFF
from headscope.core.analysis import pruning
from headscope.core.data.catalogue import title
from headscope.core.data.suites import title_of
from headscope.core.figures import pruning as figures
from headscope.core.serving.questions import Score
from headscope.pages.widgets import downloads, jobs, text, url
from headscope.pages.widgets.live import Live


def curves(_: Live, score: Score) -> None:
    study, settings = score.study, score.study.settings
    if (own := study.recorded_curve(score.paradigm)) is None:
        text.caption("This study has no curve for this paradigm yet. The Top button scores any number of heads live.")
        jobs.offer_resume(study)
        return
    measure = url.switch("measure", "Measure", {name: figures.MEASURES[name] for name in pruning.measures(own)})
    is_fair = score.paradigm in study.finished("curves")
    every = study.fair_curves() if is_fair else study.paper_curves()
    charts = [("curve", own, title(score.paradigm))]
    if (paradigms := every["paradigm"].nunique()) > 1:
        charts.append(("mean-curve", every, f"Mean of {paradigms} paradigms"))
    layers = "the same layers as the top ones" if is_fair else "any layer"
    how = (
        f"Recorded on pairs of {title_of(settings.suite)} that did not choose the heads. Heads that are off give "
        f"{WAYS_OFF[settings.off]}. Random heads are from {layers}."
    )
    for column, (name, rows, heading) in zip(st.columns(len(charts)), charts, strict=True):
        figure = figures.curve(pruning.curve(rows, measure), heading, 360, measure=measure)
        with column:
            downloads.chart(name, figure, rows, how)
    notes = [f"These curves are stored, so your mask does not change them. {how}"]
    if "low" in pruning.curve(own, measure):
        notes.append(figures.BAND)
    if measure == "one_order":
        notes.append(
            "Here the classifier sees each pair in one order, as in the paper. If it merely comes to favour one "
            "position, that counts as a loss, though it may still prefer every grammatical sentence."
        )
    elif "others_pruned" in own:
        notes.append(
            "“Unrelated top heads” are other phenomena's, switched off on these pairs. “Cost to other phenomena” is "
            "this paradigm's top heads, switched off on their pairs."
        )
    text.caption(" ".join(notes))
    if not is_fair:
        jobs.offer_resume(study)
