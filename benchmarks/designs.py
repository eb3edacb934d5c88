"""Designs on GPT-2: scoring SyntaxGym against minicons and at ten times the size, and a map against real flips.

SyntaxGym's JSON files must be in HEADSCOPE_DATA/other_suites/syntaxgym. Name some of speed, growth and map to run only
those.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from headscope import core
from headscope.core.analysis.maps import Z
from headscope.core.data import download, regions
from headscope.core.data.design import WHOLE
from headscope.core.data.suites import Suite
from headscope.core.live import score, values
from headscope.core.live.lab import shared_lab
from headscope.core.models import checkpoints
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.seeds import generator
from headscope.core.shapley.game import random_sets, smallest_set
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.library import Library

from .common import Rows, empty_home, precisions, show, timed

GPT2 = "openai-community/gpt2"
INTERACTION, PAIRS = "cleft", "anaphor_gender_agreement"
FLIPPED_MASKS = 200


def syntaxgym() -> Suite:
    return core.read_suite(download.location("other_suites/syntaxgym"))


def against_minicons(items: Sequence[score.Named]) -> Rows:
    """minicons gives each token's surprisal, for each sentence once, in batches of 32 in order of length."""
    from minicons import scorer

    checkpoint = checkpoints.find(GPT2)
    rows: Rows = []
    sentences = sorted({each.sentence for _, item in items for each in item.conditions}, key=len)
    theirs = scorer.IncrementalLMScorer(str(checkpoint.folder), "cpu")
    # minicons still calls this by the name that it had before transformers 5.
    theirs.tokenizer.batch_encode_plus = theirs.tokenizer.__call__

    def their_totals() -> dict[str, float]:
        batches = (sentences[start : start + 32] for start in range(0, len(sentences), 32))
        ask = partial(theirs.token_score, surprisal=True, base_two=True, bos_token=True)
        found = [sum(bits for _, bits in tokens) for batch in batches for tokens in ask(batch)]
        return dict(zip(sentences, found, strict=True))

    default_seconds, exact = timed(their_totals)
    for hardware in (Hardware("cpu", precision) for precision in precisions()):
        theirs.model.to(hardware.dtype)
        their_seconds = default_seconds if hardware.precision == "fp32" else timed(their_totals)[0]
        seconds, found = timed(partial(score.read, Likelihood(checkpoint, hardware), items))
        misses = [
            abs(reading.regions[each.name, WHOLE] - exact[each.sentence])
            for reading in found.readings
            for each in reading.item.conditions
        ]
        rows.append(
            {"precision": hardware.precision, "sentences": len(sentences), "seconds": seconds}
            | {
                "times minicons' default": default_seconds / seconds,
                "times it in this precision": their_seconds / seconds,
            }
            | {"largest miss in a sentence (bits)": max(misses)}
        )
    return rows


def growth(items: Sequence[score.Named]) -> Rows:
    """Each copy of the items begins with a word of its own, so no copy shares work with another."""

    def copy(word: str) -> list[score.Named]:
        copied = []
        for name, item in items:
            conditions = []
            for each in item.conditions:
                parts = [(r.name, r.label, each.sentence[slice(*r.span or (None,))]) for r in each.regions]
                conditions.append(regions.joined(each.name, [("opening", "", word), *parts]))
            copied.append((name, replace(item, conditions=tuple(conditions))))
        return copied

    judge = shared_lab().untouched(GPT2)
    words = ["And", "But", "So", "Then", "Now", "Yet", "Still", "Also", "Well", "Thus"]
    score.read(judge, items[:20])
    sizes = [[*copy(word) for word in words[:copies]] for copies in (1, 10)]
    seconds = [timed(lambda own=own: score.read(judge, own).effects())[0] for own in sizes]  # type: ignore[misc]
    return [
        {"items": len(own), "seconds": each, "times the first": each / seconds[0]}
        for own, each in zip(sizes, seconds, strict=True)
    ]


def against_flips(study: HeadStudy, paradigm: str) -> pd.DataFrame:
    """The ten largest values, each beside the mean effect of really flipping that head under fresh masks."""
    scorer = values.attribution_scorer(shared_lab(), study, study.suite().paradigm(paradigm))
    rng, count, mapped = generator("flips", paradigm), study.grid.size, study.maps().mean([paradigm])
    items = np.resize(np.arange(scorer.n_items), FLIPPED_MASKS)
    heads, rows = np.argsort(-np.abs(mapped.values))[:10], []
    for head in heads:
        others = random_sets(rng.integers(smallest_set(count), count, len(items)), count - 1, rng)
        both = np.concatenate([np.insert(others, head, state, axis=1) for state in (True, False)])
        on, off = scorer.margins(np.tile(items, 2), both).reshape(2, -1)
        rows.append((mapped.values[head], (on - off).mean(), (on - off).std() / math.sqrt(len(items) - 1)))
    return pd.DataFrame(rows, study.grid.names(heads), ["map", "flips", "se of flips"]).rename_axis("head")


def agreement(name: str, flips: pd.DataFrame) -> dict[str, object]:
    miss, size = flips["map"] - flips["flips"], np.linalg.norm(flips["flips"])
    return {
        "map of": name,
        "r": flips["map"].corr(flips["flips"]),
        "relative error": np.linalg.norm(miss) / size,
        "that of the flips themselves": np.linalg.norm(flips["se of flips"]) / size,
        "within the flips' interval": int((miss.abs() <= Z * flips["se of flips"]).sum()),
    }


def interaction() -> None:
    with empty_home():
        core.attribute("design", model=GPT2, suite=syntaxgym(), paradigms=[INTERACTION])
        study, bundled = map(Library.usual().heads, ("design", "gpt2"))
        flips = {INTERACTION: against_flips(study, INTERACTION), PAIRS: against_flips(bundled, PAIRS)}
        show(f"The ten largest heads of {INTERACTION}, in nats", flips[INTERACTION].reset_index())
        show(f"Maps against real flips on {FLIPPED_MASKS} masks", [agreement(*each) for each in flips.items()])
        curves = study.curves().assign(heads_off=lambda rows: np.where(rows["draw"] > 0, "random", "top"))
        columns = [
            "margin_before",
            "margin_after",
            "margin_se",
            "baseline",
            "pruned",
            "others_baseline",
            "others_pruned",
        ]
        means = curves.groupby(["heads_off", "heads"])[[*columns, "perplexity_before", "perplexity_after"]].mean()
        show("Each half of the items, under the other half's top heads; margins in nats", means.reset_index())


if __name__ == "__main__":
    parts, suite = sys.argv[1:] or ["speed", "growth", "map"], syntaxgym()
    everything = score.named_items(suite, suite.select())
    if "speed" in parts:
        show("All of SyntaxGym against minicons; misses are from its fp32", against_minicons(everything))
    if "growth" in parts:
        show("Ten times the items, from a quarter of SyntaxGym", growth(everything[::4]))
    if "map" in parts:
        interaction()
