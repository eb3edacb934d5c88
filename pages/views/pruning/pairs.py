"""The Pruning page's views of a paradigm's pairs."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from headscope.core.analysis import pruning
from headscope.core.data.catalogue import title
from headscope.core.data.suites import title_of
from headscope.core.errors import HeadscopeError, explained
from headscope.core.figures import pruning as figures
from headscope.core.figures.style import phenomenon_colour
from headscope.core.serving import questions
from headscope.core.serving.questions import Score
from headscope.core.studies import masks
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import access, downloads, text, url
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.text import Html

ARROW = "\u00a0→\u00a0"


def usable_suite(study: HeadStudy, paradigm: str, wanted: str) -> str:
    """The wanted suite, fetched if need be; or `starter`, with the reason. A failure is not tried again unasked."""
    suite = study.suite_named(wanted)
    if suite.at_hand(paradigm) or "no suite" not in st.session_state:
        try:
            with st.spinner("Fetching the sentences"):
                suite.paradigm(paradigm)
            return wanted
        except HeadscopeError as error:
            cause = error.__cause__ if isinstance(error.__cause__, HeadscopeError) else error
            st.session_state["no suite"] = cause.on_page
    text.notice(f"{suite.title} is not available, so this page uses the model-written starter suite.")
    text.caption(st.session_state["no suite"])
    return "starter"


def try_again(live: Live) -> None:
    st.session_state.pop("no suite", None)
    live.worker.forget_errors()


def verdict(before: float, after: float) -> Html:
    """A tag for a pair, from its margins."""
    if before == after == 0:
        return text.tag("tie")
    word, look = ("right", "cool") if after > 0 else ("wrong", "warm")
    return text.tag(word) if (before > 0) == (after > 0) else text.tag(f"now {word}", look)


def sentences(live: Live, score: Score) -> None:
    wanted = url.switch("pairs", "Pairs", {"all": "All pairs", "lost": "Turned wrong", "gained": "Turned right"})

    def draw() -> None:
        if pruned := live.value(score):
            table = pruned.sentences()
            was_right, is_right = table["margin_before"] > 0, table["margin_after"] > 0
            kinds = {"all": table, "lost": table[was_right & ~is_right], "gained": table[is_right & ~was_right]}
            rows = (
                (text.pair(good, bad), f"{before:.0%}{ARROW}{after:.0%}", verdict(*margins))
                for good, bad, before, after, *margins in kinds[wanted].drop(columns=["tie", "flipped"]).to_numpy()
            )
            flipped = f"Of {len(table)} pairs, {len(kinds['lost'])} turned wrong and {len(kinds['gained'])} right"
            text.table([flipped, "Confidence in the grammatical one", "Verdict"], rows, tall=True)
            downloads.save("sentences", table.assign(paradigm=score.paradigm, suite=score.suite))
        elif not live.error(score):
            text.caption("Judging the pairs…")

    live.part([score], draw)


def others(live: Live, score: Score) -> None:
    phenomena = score.study.maps().phenomena
    names = list(phenomena)
    reaches = {"each": "One paradigm of each phenomenon", "all": "All paradigms"}
    if url.switch("others", "Score the mask on", reaches) == "each":
        names = score.study.one_of_each(score.paradigm)
    names = [name for name in names if name in score.study.suite_named(score.suite).phenomena]
    if not score.ablation.heads:
        text.caption("Switch some heads off to see which other paradigms need them.")
        return
    # This is many times the work of one answer, and a class would ask for it with every click.
    asked = (score, *names)
    if access.in_classroom() and st.session_state.get("others") != asked:
        st.button(f"Score {len(names)} other paradigms", on_click=st.session_state.update, args=({"others": asked},))
        return
    scores = [replace(score, paradigm=name, priority=questions.LATER) for name in names]

    def bar(paradigm: str, delta: float) -> Html:
        look = f"width:{max(-delta, 0) * 12:.2f}rem;background:{phenomenon_colour(phenomena[paradigm])}"
        return Html(f"<span class='hs-bar' style='{look}'></span>{text.signed(100 * delta, '.0f')}")

    def draw() -> None:
        done = [pruned.summary.assign(paradigm=each.paradigm) for each in scores if (pruned := live.value(each))]
        table = pd.concat(done).sort_values("delta", kind="stable") if done else pd.DataFrame()
        rows = [
            (
                title(row["paradigm"]),
                f"{row['baseline']:.0%}{ARROW}{row['pruned']:.0%} of {row['pairs']}",
                bar(row["paradigm"], row["delta"]),
            )
            for row in table.to_dict("records")
        ]
        if scores and (error := live.error(*scores)):
            text.notice(explained(error).on_page)
        text.table([f"{len(done)} of {len(scores)} paradigms scored", "Accuracy", "Change, in points"], rows, tall=True)
        if done and len(done) == len(scores):
            downloads.save("others", table)

    live.part(scores, draw)


def curves(live: Live, score: Score) -> None:
    own = score.study.recorded_curve(score.paradigm)
    if own is None:
        text.notice("This study has no pruning curve for this paradigm yet.")
        return
    every = score.study.curves()
    charts = [
        ("curve", own, title(score.paradigm)),
        ("mean-curve", every, f"Mean of {every['paradigm'].nunique()} paradigms"),
    ]
    for column, (name, rows, heading) in zip(st.columns(2), charts, strict=True):
        with column:
            downloads.chart(name, figures.curve(pruning.curve(rows), heading, 290), rows)
    text.caption(
        f"Recorded on {title_of(score.study.settings.suite)} pairs that did not choose the heads, with heads "
        f"set to zero. The grey band is the range of {masks.RANDOM_DRAWS} random draws."
    )
