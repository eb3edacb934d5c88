"""The controls under the Pruning page's result, and the sentence that weighs the loss against them."""

import pandas as pd
import streamlit as st

from headscope.core.analysis.specificity import Controls, Effect, assess
from headscope.core.errors import explained
from headscope.core.serving.questions import ControlsOf, CrossFitted, Score
from headscope.pages.widgets import text
from headscope.pages.widgets.live import Live
from headscope.pages.widgets.text import NOTHING, WAITING, Tile


def show(live: Live, score: Score, leading: Score | CrossFitted) -> None:
    study, asked = score.study, ControlsOf(score)
    if score.ablation.is_empty:
        live.part([], lambda: _draw(score, None, NOTHING, "Switch something off, and these controls test the loss."))
        return
    recorded = study.recorded_controls(score.paradigm, len(score.ablation.heads)) if score.is_stored_top else None

    # Stored controls are of the study's own sentences. They suit no other live result, but do suit a recorded one.
    suffices = recorded is not None and score.suite == study.settings.suite

    def draw() -> None:
        pruned, found = live.value(leading), live.value(asked)
        if recorded and (suffices or live.error(leading)):
            sentence = assess(pruned.effect if pruned else recorded[0], recorded[1]).sentence
            _draw(score, recorded[1], NOTHING, f"{sentence} (These controls were recorded earlier.)")
        elif pruned and found:
            _draw(score, found, NOTHING, assess(pruned.effect, found).sentence)
        elif error := live.error(leading, asked):
            reason = "" if live.error(leading) else explained(error).on_page
            _draw(score, None, NOTHING, f"The controls could not be scored. {reason}")
        else:
            _draw(score, None, WAITING, "Is the loss specific to this grammar? The controls are being scored…")

    live.part([leading] if suffices else [leading, asked], draw)


def _draw(score: Score, found: Controls | None, blank: str, sentence: str) -> None:
    ablation = score.ablation
    kind = "heads" if not ablation.neurons else "parts" if ablation.heads else "neurons"
    effects = {f"Random {kind}, same layers": found and found.random}
    if not ablation.neurons:
        effects["Unrelated top heads"] = found and found.unrelated
    effects["Cost to other phenomena"] = found and found.others
    absent = "no other phenomenon" if found else ""
    tiles = [_effect(label, effect) if effect else (label, blank, absent) for label, effect in effects.items()]
    if score.study.settings.judge_kind.trained:
        tiles += _bigrams(score)
    elif found and found.perplexity:
        before, after = found.perplexity
        tiles.append(("Perplexity", f"{before:,.1f} → {after:,.1f}", "surprise at ordinary text"))
    else:
        tiles.append(("Perplexity", blank, ""))
    text.tiles(tiles, "hs-controls")
    with st.empty():
        (text.finding if found else text.pending)(sentence)


def _effect(label: str, effect: Effect) -> Tile:
    margin = text.margin_lost(effect.margin_before, effect.margin_after)
    return label, f"{effect.baseline:.0%} → {effect.pruned:.0%}", f"margin: {margin}"


def _bigrams(score: Score) -> list[Tile]:
    """What can be had with no grammar, from the pairs that the classifier was trained on."""
    study = score.study
    accuracy = study.accuracy().set_index("paradigm")["bigram_accuracy"].get(score.paradigm)
    if score.suite != study.settings.suite or pd.isna(accuracy):
        return []
    return [("Word bigrams alone", f"{accuracy:.0%}", "trained on the same pairs")]
