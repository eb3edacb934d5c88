"""The Pruning page's result: what the mask did to the chosen paradigm."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
import streamlit as st

from headscope.core.ablation import WAYS_OFF
from headscope.core.analysis.pruning import ONE_ORDER
from headscope.core.analysis.specificity import MARGIN
from headscope.core.data.suites import title_of
from headscope.core.errors import explained
from headscope.core.live.prune import Pruned
from headscope.core.reports.methods import judged_by
from headscope.core.serving.questions import CrossFitted, Model, Score
from headscope.pages.widgets import text
from headscope.pages.widgets.grid import Chosen
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.text import NOTHING, WAITING, Tile

from . import controls

type Row = dict[Hashable, Any]
_LABELS = ("Accuracy", "Change", "Mean margin")


def readout(live: Live, score: Score, mask: Chosen, with_controls: bool) -> None:
    """The paradigm's own result is asked for first, and the controls fill in after it."""
    leading, model = score.leading(), Model(score.study)
    asked = [*dict.fromkeys([leading, score]), model]
    result, comparison, explanation = st.container(), st.container(), st.container()
    with result:
        live.part(asked, lambda: _result(live, score, leading, mask, model))
    with comparison:
        if with_controls:
            controls.show(live, score, leading)
    with explanation:
        live.part(asked, lambda: _explanation(live, score, leading, mask, model))


def _stand_in(live: Live, score: Score, mask: Chosen, model: Model) -> list[Tile] | None:
    """Stored figures for this very mask, while the model is loading or cannot be had."""
    if not (live.error(score, model) or live.worker.loading):
        return None
    rows = score.study.recorded_curve(score.paradigm) if score.is_stored_top else None
    if rows is not None and len(top := rows[rows["draw"].eq(0) & rows["heads"].eq(len(score.ablation.heads))]):
        return tiles(top.iloc[0].to_dict(), score)
    if (lesion := mask.lesion) and score.ablation == lesion.ablation():
        for each in lesion.paradigms:
            if each.name == score.paradigm:
                return [
                    ("Accuracy", f"{each.baseline:.0%} → {each.pruned:.0%}", f"on {each.pairs} pairs"),
                    ("Change", text.points(each.pruned - each.baseline), ""),
                ]
    return None


def _result(live: Live, score: Score, leading: Score | CrossFitted, mask: Chosen, model: Model) -> None:
    pruned, error, loading = live.value(leading), live.error(leading, model), live.worker.loading
    if error:
        stored = "The Lesions and Curves views show stored results."
        text.notice(f"Live results are not available. {explained(error).on_page} {stored}")
    if pruned:
        shown = tiles(pruned.summary.iloc[0].to_dict(), score)
    else:
        shown = _stand_in(live, score, mask, model) or [(name, NOTHING if error else WAITING, "") for name in _LABELS]
    text.tiles(shown, "hs-tiles")
    # The bar's place is kept: Streamlit may leave the last element of a longer drawing under a shorter one.
    with st.empty():
        if loading and not live.answered(model):
            text.progress(loading[1], loading[0])


def tiles(row: Row, score: Score) -> list[Tile]:
    shown: list[Tile] = []
    # Of a classifier, version 0.1.0 stored only the one-order figures.
    if pd.notna(row["pruned"]):
        after = row["right_before"] - row["lost"] + row["gained"]
        low, high = (text.signed(100 * row[end], ".0f") for end in ("low", "high"))
        before, now = row["margin_before"], row["margin_after"]
        figures = [
            (
                f"{row['baseline']:.0%} → {row['pruned']:.0%}",
                f"{after:g} of {row['pairs']:g} right, from {row['right_before']:g}",
            ),
            (text.points(row["delta"]), f"95% interval {low} to {high}"),
            (f"{before:z.2f} → {now:z.2f}", f"nats; {text.margin_lost(before, now)}"),
        ]
        if score.ablation.is_empty:
            figures[1:] = (figures[1][0], "nothing is off yet"), (figures[2][0], "nats")
        shown = [(label, *figure) for label, figure in zip(_LABELS, figures, strict=True)]
    if f"{ONE_ORDER}pruned" in row:
        change = f"{row[f'{ONE_ORDER}baseline']:.0%} → {row[f'{ONE_ORDER}pruned']:.0%}"
        shown.append(("One-order accuracy", change, "as the paper scores"))
    return shown


def _explanation(live: Live, score: Score, leading: Score | CrossFitted, mask: Chosen, model: Model) -> None:
    study, ablation, suite = score.study, score.ablation, score.suite
    if pruned := live.value(leading):
        source = f"Live, on {title_of(suite)}"
    elif _stand_in(live, score, mask, model):
        suite = study.settings.suite
        source = f"Recorded earlier on {title_of(suite)}, not live"
    else:
        source = "No result" if live.error(leading, model) else live.queue().rstrip(".") or "Computing"
    notes = [f"{source}: {text.parts(ablation)} off in {judged_by(study)}."]
    if not ablation.is_empty:
        notes.append(f"Parts that are off give {WAYS_OFF[ablation.off]}.")
    if pruned:
        notes += [*_undecided(pruned), *live.worker.lab.notes(study)]
    if leading != score:
        notes.append(_cross_fitting(live.value(score)))
    if pruned and len(pruned.trial.items) < len(score.scored.rows("development")):
        notes.append("The pairs that the lesion's search may have seen are left out.")
    if training := study.settings.training:
        notes.append(
            "Accuracy shows it each pair in both orders. One-order accuracy also falls if it merely comes to favour "
            "the first or the second position."
        )
        if study.suite_named(suite).hash != training["suite_hash"]:
            notes.append("These sentences are outside the classifier's training.")
    text.caption(" ".join([*notes, MARGIN]))


def _undecided(pruned: Pruned) -> list[str]:
    notes = []
    if tosses := int(pruned.after.tosses.sum()):
        notes.append(f"Coin tosses, where the model has no preference, count as half right: {tosses} here.")
    if ties := int(pruned.before.ties.sum()):
        notes.append(f"Ties, where it reads the same tokens twice, count as wrong: {ties} here.")
    return notes


def _cross_fitting(as_on_grid: Pruned | None) -> str:
    rule = "These figures are cross-fitted: each half of the pairs is scored with heads that the other half chose."
    if as_on_grid is None:
        return rule
    effect = as_on_grid.effect
    return (
        f"{rule} The heads on the grid, which these same pairs chose, give {effect.pruned:.0%} and a margin of "
        f"{effect.margin_after:z.2f}."
    )
