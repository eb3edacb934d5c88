"""The Pruning page's four tiles: what the mask did, and what random heads do."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from headscope.core.data.suites import title_of
from headscope.core.errors import explained
from headscope.core.reports.methods import judged_by
from headscope.core.serving import questions
from headscope.core.serving.questions import Score
from headscope.core.studies import masks
from headscope.pages.widgets import text
from headscope.pages.widgets.live import Live

Tile = tuple[str, str, str]
WAITING, NOTHING = "…", "–"


def readout(live: Live, score: Score, live_band: bool) -> None:
    model, n = questions.Model(score.study), len(score.ablation.heads)
    # The stored band is of the study's own suite, and says nothing about another.
    live_band = live_band or score.suite != score.study.settings.suite
    draws = range(1, masks.RANDOM_DRAWS + 1) if live_band and n else ()
    chosen = [
        masks.from_same_layers(score.ablation.heads, score.study.grid.heads, score.paradigm, draw) for draw in draws
    ]
    randoms = [replace(score, ablation=replace(score.ablation, heads=mask), priority=questions.SOON) for mask in chosen]
    live.part([score, *randoms, model], lambda: _draw(live, score, randoms, model))


def _draw(live: Live, score: Score, randoms: list[Score], model: questions.Model) -> None:
    settings, n, loading = score.study.settings, len(score.ablation.heads), live.worker.loading
    pruned, error = live.value(score), live.error(score, model)
    stored = score.study.recorded_curve(score.paradigm) if score.ablation.off == settings.off else None
    if error:
        counts = [] if stored is None else [str(count) for count in stored["heads"].unique()]
        recorded = f" Recorded results are shown for the top {', '.join(counts)} heads." * bool(counts)
        text.notice(f"Live results are not available. {explained(error).on_page}{recorded}")
    suite = score.suite
    if pruned:
        tiles, source = _outcome(pruned.summary.iloc[0], n), f"Live, on {title_of(suite)}"
    elif (error or loading) and (row := _recorded(score, stored)) is not None:
        suite, randoms = settings.suite, []
        tiles, source = _outcome(row, n), f"Recorded earlier on {title_of(suite)}, not live"
    else:
        tiles = [(label, NOTHING if error else WAITING, "") for label in ("Accuracy", "Change", "Mean margin")]
        source = "No result" if error else live.queue().rstrip(".") or "Computing"
    tiles.append(_live_band(live, randoms) if randoms else _stored_band(score, stored))
    cells = "".join("<div class='hs-tile'>{}<b>{}</b>{}</div>".format(*map(text.safe, tile)) for tile in tiles)
    st.html(f"<div class='hs-tiles' aria-live='polite'>{cells}</div>")
    # The bar's place is kept: Streamlit may leave the last element of a longer drawing under a shorter one.
    with st.empty():
        if loading and not live.answered(model):
            text.progress(loading[1], loading[0])
    outside = " These sentences are outside its training." * bool(
        settings.training and score.study.suite_named(suite).hash != settings.training["suite_hash"]
    )
    text.caption(f"{source}: {n} head{'s' * (n != 1)} off in {judged_by(score.study)}.{outside}")


def _recorded(score: Score, stored: pd.DataFrame | None) -> "pd.Series[float] | None":
    """The stored result for this very mask, if it is a top-n preset."""
    n = len(score.ablation.heads)
    if stored is None or masks.choose(score.study, score.paradigm, "top", n) != score.ablation.heads:
        return None
    rows = stored[(stored["draw"] == 0) & (stored["heads"] == n)]
    return rows.iloc[0] if len(rows) and score.study.is_split(score.paradigm) else None


def _points(change: float) -> str:
    return text.signed(100 * change, ".0f")


def _outcome(row: "pd.Series[float]", n: int) -> list[Tile]:
    before, pairs = int(row["right_before"]), int(row["pairs"])
    after = before - int(row["lost"]) + int(row["gained"])
    interval = f"95% interval {_points(row['low'])} to {_points(row['high'])}"
    return [
        ("Accuracy", f"{row['baseline']:.0%} → {row['pruned']:.0%}", f"{after} of {pairs} right, from {before}"),
        ("Change", text.points(row["delta"]), interval if n else "click a head"),
        ("Mean margin", f"{row['margin_before']:.2f} → {row['margin_after']:.2f}", "how sure; 0 is a toss-up"),
    ]


def _band(n: int, deltas: list[float], source: str) -> Tile:
    low, high = _points(min(deltas)), _points(max(deltas))
    spread = ("in each of" if low == high else f"{low} to {high} in") + f" {len(deltas)} draws, {source}"
    return f"{n} random head{'s' * (n != 1)}", text.points(sum(deltas) / len(deltas)), spread


def _live_band(live: Live, randoms: list[Score]) -> Tile:
    deltas = [pruned.summary["delta"][0] for pruned in map(live.value, randoms) if pruned]
    if len(deltas) < len(randoms):
        return "Random heads", NOTHING if live.error(*randoms) else WAITING, ""
    return _band(len(randoms[0].ablation.heads), deltas, "live")


def _stored_band(score: Score, stored: pd.DataFrame | None) -> Tile:
    """For the next count of heads that was recorded."""
    if not score.ablation.heads:
        return "Random heads", NOTHING, "shown for comparison"
    if stored is None or len(score.ablation.heads) > stored["heads"].max():
        return "Random heads", NOTHING, "none recorded; Settings can score them live"
    n = int(stored["heads"][stored["heads"] >= len(score.ablation.heads)].min())
    deltas = stored["delta"][(stored["heads"] == n) & (stored["draw"] > 0)].tolist()
    return _band(n, deltas, f"recorded on {title_of(score.study.settings.suite)}")
