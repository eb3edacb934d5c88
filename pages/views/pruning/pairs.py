"""The Pruning page's views of what the mask does to pairs: this paradigm's, and the other paradigms'."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.errors import explained
from headscope.core.figures.style import phenomenon_colour
from headscope.core.serving.questions import LATER, Score
from headscope.pages.widgets import access, downloads, text, url
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.text import Html

ARROW = "\u00a0→\u00a0"


def verdict(before: float, after: float, tie: bool = False) -> Html:
    """A tag for a pair, from its margins."""
    if tie:
        return text.tag("tie")
    if after == 0:
        return text.tag("coin toss")
    word, look = ("right", "cool") if after > 0 else ("wrong", "warm")
    return text.tag(word) if before * after > 0 else text.tag(f"now {word}", look)


def sentences(live: Live, score: Score) -> None:
    wanted = url.switch("pairs", "Pairs", {"all": "All pairs", "lost": "Turned wrong", "gained": "Turned right"})
    leading = score.leading()

    def draw() -> None:
        if pruned := live.value(leading):
            table = pruned.sentences()
            flipped, after = table["flipped"], table["margin_after"]
            kinds = {"all": table, "lost": table[flipped & (after < 0)], "gained": table[flipped & (after > 0)]}
            rows = (
                (
                    text.item(pruned.trial.items[row["index"]]),
                    f"{row['margin_before']:z.2f}{ARROW}{row['margin_after']:z.2f}",
                    verdict(row["margin_before"], row["margin_after"], row["tie"]),
                )
                for row in kinds[wanted].reset_index().to_dict("records")
            )
            heading = f"Of {len(table)} pairs, {len(kinds['lost'])} turned wrong and {len(kinds['gained'])} right"
            text.table([heading, "Margin", "Verdict"], rows, tall=True)
            downloads.save("sentences", table.assign(paradigm=score.paradigm, suite=score.suite))
        elif not live.error(leading):
            text.caption("Judging the pairs…")

    live.part([leading], draw)


def others(live: Live, score: Score) -> None:
    phenomena = score.study.maps().phenomena
    names = list(phenomena)
    reaches = {"each": "One paradigm of each phenomenon", "all": "All paradigms"}
    if url.switch("others", "Score the mask on", reaches) == "each":
        names = score.study.one_of_each(score.paradigm)
    known = score.study.suite_named(score.suite).phenomena
    names = [name for name in names if name in known and name != score.paradigm]
    if not names:
        text.caption("This study has no other paradigm.")
        return
    if score.ablation.is_empty:
        text.caption("Switch some heads off, or choose a lesion, to see which other paradigms need those parts.")
        return
    # This is many times the work of one answer, and a class would ask for it with every click.
    asked = (score, *names)
    if access.in_classroom() and st.session_state.get("others") != asked:
        st.button(f"Score {len(names)} other paradigms", on_click=st.session_state.update, args=({"others": asked},))
        return
    scores = [replace(score, paradigm=name, priority=LATER) for name in names]

    def bar(paradigm: str, delta: float) -> Html:
        look = f"width:{max(-delta, 0) * 10:.2f}rem;background:{phenomenon_colour(phenomena[paradigm])}"
        return Html(f"<span class='hs-bar' style='{look}'></span>{text.signed(100 * delta, '.0f')}")

    def draw() -> None:
        done = [pruned.summary.assign(paradigm=each.paradigm) for each in scores if (pruned := live.value(each))]
        table = pd.concat(done).sort_values("delta", kind="stable") if done else pd.DataFrame()
        rows = [
            (
                title(row["paradigm"]),
                f"{row['baseline']:.0%}{ARROW}{row['pruned']:.0%} of {row['pairs']}",
                bar(row["paradigm"], row["delta"]),
                f"{row['margin_before']:z.2f}{ARROW}{row['margin_after']:z.2f}",
            )
            for row in table.to_dict("records")
        ]
        if error := live.error(*scores):
            text.notice(explained(error).on_page)
        header = [f"{len(done)} of {len(scores)} paradigms scored", "Accuracy", "Change, in points", "Mean margin"]
        text.table(header, rows, tall=True)
        if len(done) == len(scores):
            downloads.save("others", table[["paradigm", *table.columns.drop("paradigm")]])

    live.part(scores, draw)
