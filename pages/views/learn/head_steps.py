"""The Learn page's steps on heads. Every answer is computed from the bundled studies."""

import math

import numpy as np
import pandas as pd
import streamlit as st

from headscope.core.analysis import coalitions
from headscope.core.analysis import pruning as pruning_analysis
from headscope.core.analysis.maps import TOP
from headscope.core.analysis.specificity import assess
from headscope.core.data.catalogue import title
from headscope.core.data.suites import open_suite
from headscope.core.errors import HeadscopeError
from headscope.core.figures import clusters, heads, pruning
from headscope.core.seeds import generator
from headscope.core.studies import clustering
from headscope.core.studies.bundled import LESSON, LESSON_PARADIGMS, TITLES
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import access, cluster_map, downloads, frame, text, url
from headscope.pages.widgets.text import Html

MOST_ORDERS = 200


def _paradigm() -> tuple[HeadStudy, str]:
    study = access.library().heads(LESSON)
    maps = study.maps()
    names = [name for name in LESSON_PARADIGMS if name in maps.phenomena] or maps.paradigms[:1]
    paradigm = url.select("paradigm", "Construction", {name: title(name) for name in names})
    downloads.about(study, paradigm)
    example = open_suite("starter").paradigm(paradigm)
    st.html(text.pair(example.good[0], example.bad[0]))
    return study, paradigm


def head() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        grid = access.library().heads(LESSON).grid
        st.markdown(
            f"{TITLES[LESSON][1]} reads a sentence in {grid.layers} stages, called **layers**. In each, "
            f"{grid.heads} **attention heads** let every word collect information from other words: a reflexive "
            "might look back at a noun, a little as a dependency links two words. Nobody gave the heads their jobs."
            "\n\nThe model only learned to predict the next word, yet it usually finds the grammatical sentence of a "
            "minimal pair the more likely. How strongly it does so is the **margin**, measured in *nats*: at 0 it "
            "cannot tell, and at 2.3 it finds that sentence ten times as likely. The map shows how much each head "
            "adds to the margin."
        )
        study, paradigm = _paradigm()
        values = study.maps().mean([paradigm])
        best, helping = grid.name(values.ranking[0]), np.sort(values.values[values.clear & (values.values > 0)])[::-1]
        text.question(
            f"Is the work spread over all {grid.size} heads? How many do you think earn half of the credit?",
            f"{np.searchsorted(helping.cumsum(), helping.sum() / 2) + 1} heads earn half of the credit of the "
            f"{len(helping)} that clearly help. The strongest is {best}: head {best.split('.')[1]} of layer "
            f"{best.split('.')[0]}.",
        )
        state = {"study": study.name, "paradigm": paradigm}
        frame.link("Pruning", "See where that head looks", **state, view="pair", detail="attention", head=best)
        frame.link("Heads", "Explore the maps", **state)
    with right:
        downloads.chart("map", heads.heatmap(values, title(paradigm), label=frame.unit(study)), values.frame())


def _worth(paradigm: str) -> coalitions.Worth:
    study = access.library().heads(LESSON)
    if not study.has("coalitions"):
        raise HeadscopeError(
            "This step's worked example is not stored in this copy of Headscope, so go on to the next.",
            f"The command “headscope rebuild {LESSON}” computes it.",
        )
    rows = study.table("coalitions").query("paradigm == @paradigm")
    return {frozenset(on.split()): worth for on, worth in zip(rows["on"], rows["margin"], strict=True)}


def _member(worth: coalitions.Worth) -> str:
    return url.switch("member", "Head", {name: f"Head {name}" for name in coalitions.team(worth)})


def shapley() -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(
            "Switching off one head can mislead: if another covers for it, it looks useless. So line the heads up in "
            "every possible order, switch them on one by one, and note what each adds when its turn comes. Its average "
            "gain is its **Shapley value**.\n\nHere the ten strongest heads are off, and four of them come back."
        )
        study, paradigm = _paradigm()
        worth = _worth(paradigm)
        team = coalitions.team(worth)
        values = {name: coalitions.value(worth, name) for name in team}
        none, every = worth[frozenset()], worth[frozenset(team)]
        text.question(
            f"With all four off the margin is {none:z.2f}, and with all four on it is {every:z.2f}. What must their "
            "values add up to?",
            f"To the difference, {every - none:z.2f} nats. They are "
            + ", ".join(f"{value:z.2f} for {name}" for name, value in values.items())
            + ". Switching each off alone would have accounted for "
            f"{sum(every - worth[frozenset(team) - {name}] for name in team):z.2f} nats.",
        )
        off = ",".join(study.grid.names(study.maps().mean([paradigm]).top()))
        frame.link("Pruning", "Switch them back on yourself", study=study.name, paradigm=paradigm, off=off)
    with right:
        member = _member(worth)
        rows, orders = coalitions.marginals(worth, member), math.factorial(len(team))
        text.table(
            ["Already on", "Margin", f"With {member} too", "Gain", f"In how many of the {orders} orders"],
            [
                (
                    Html(" ".join(text.tag(name, "cool") for name in team if name in others) or "none"),
                    f"{without:z.2f}",
                    f"{joined:z.2f}",
                    text.signed(gain, ".2f"),
                    round(weight * orders),
                )
                for others, without, joined, weight, gain in rows.to_numpy()
            ],
        )
        terms = " + ".join(f"{gain:z.2f}×{n * orders:.0f}" for gain, n in rows[["gain", "weight"]].to_numpy())
        text.finding(f"The value of head {member} is ({terms}) ÷ {orders} = {values[member]:z.2f} nats.")
        text.caption(f"The two columns of margins hold all {len(worth)} coalitions, each scored by the real model.")


def sampling() -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        study = access.library().heads(LESSON)
        st.markdown(
            f"Four heads make 16 coalitions. All {study.grid.size} make a number with {len(str(2**study.grid.size))} "
            "digits, so nobody can try them all. Instead we draw some at random, as a poll does, and say how far "
            "off we may be.\n\nTry it on the four heads, where the exact answer is known."
        )
        _, paradigm = _paradigm()
        values = study.maps().mean([paradigm])
        samples = study.diagnostics().set_index("paradigm")["samples"][paradigm]
        text.question(
            f"The real map took {samples:,} samples. Does that settle every head?",
            f"No: {(~values.clear).sum()} of {study.grid.size} heads cannot be told from zero, and get a dot on the "
            "map. Halving the sampling error takes four times the samples.",
        )
        frame.link("Heads", "See the error bars", study=study.name, paradigm=paradigm)
    with right:
        worth = _worth(paradigm)
        member = _member(worth)
        draws = url.number(st.slider, "orders", "Random orders", range(1, MOST_ORDERS + 1), 10)
        running = coalitions.running_estimate(worth, member, MOST_ORDERS, generator("lesson", paradigm, member))[:draws]
        exact = coalitions.value(worth, member)
        downloads.chart(
            "sampling",
            pruning.estimate(running, exact),
            pd.DataFrame({"estimate": running, "exact": exact}),
            f"Head {member}, in “{title(paradigm)}”.",
        )
        text.finding(f"After {draws}, the estimate is {running[-1]:z.2f} nats. The exact value is {exact:z.2f}.")


def predict() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown(
            "A map is a prediction: take the orange heads away, and the model should do worse. But it might do worse "
            "whichever heads we took, or at everything. So there are **controls**: we take as many random heads, we "
            "take the top heads of other constructions, and we test other constructions too."
        )
        study, paradigm = _paradigm()
        before = study.accuracy().set_index("paradigm")["accuracy"][paradigm]
        label = f"It gets {before:.0%} right, and guessing gets 50%. Your prediction with the top {TOP} heads off, in %"
        guess = url.number(st.slider, "guess", label, range(101), 90)
        revealed = url.toggle("reveal", "Show the answer")
        off = ",".join(study.grid.names(study.maps().mean([paradigm]).top()))
        frame.link("Pruning", "Prune the real model", study=study.name, paradigm=paradigm, off=off)
    if revealed:
        with right:
            _outcome(study, paradigm, guess)


def _outcome(study: HeadStudy, paradigm: str, guess: int) -> None:
    if (rows := study.recorded_curve(paradigm)) is None:
        text.caption(f"You said {guess}%. This answer is not stored yet, so ask the real model by the link.")
        return
    curves = {measure: pruning_analysis.curve(rows, measure) for measure in ("accuracy", "margin")}
    accuracy, margin = (curve.set_index("heads") for curve in curves.values())
    recorded = study.recorded_controls(paradigm, TOP)
    text.finding(
        f"It gets {accuracy['top'][TOP]:.0%}, and you said {guess}%. With {TOP} random heads off, it gets "
        f"{accuracy['random'][TOP]:.0%}. Its margin goes from {margin['top'][0]:z.2f} to {margin['top'][TOP]:z.2f}. "
        f"{assess(*recorded).sentence if recorded else ''}"
    )
    measure = url.switch("measure", "Measure", {name: pruning.MEASURES[name] for name in curves})
    downloads.chart("curve", pruning.curve(curves[measure], title(paradigm), 380, measure=measure), curves[measure])


def alike() -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(
            "Each construction has its own map. If two maps are alike, the model uses the same machinery for both. "
            "Grouping similar maps into **clusters** gives the model's own classification, to hold against a "
            "syntactician's. Take care: two constructions may only share a word."
        )
        study, paradigm = _paradigm()
        grouping = clustering.group(study)
        likeness = grouping.similarity()[place := grouping.paradigms.index(paradigm)]
        nearest = [grouping.paradigms[at] for at in np.argsort(-likeness) if at != place][:3]
        phenomena = grouping.maps.phenomena
        text.question(
            "Which other constructions would you put closest to this one? Does the model agree?",
            f"Its nearest are: {'; '.join(map(title, nearest))}. Of these three, "
            f"{sum(phenomena[name] == phenomena[paradigm] for name in nearest)} belong to the same phenomenon.",
        )
        frame.link("Clusters", "Inspect its cluster", study=study.name, view="inspect", cluster=grouping.labels[place])
    with right:
        points, method = grouping.plane()
        rows = grouping.table().assign(x=points[:, 0], y=points[:, 1])
        cluster_map.chart("cluster-map", grouping, clusters.plane(rows, "phenomenon", method), rows)
