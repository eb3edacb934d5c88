"""The user's own pairs: time to a heatmap, placement, reading at scale, and likelihoods against minicons."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from headscope import core
from headscope.core.data.reading import OWN_COLUMNS
from headscope.core.data.suites import OwnSuite, open_suite
from headscope.core.models import checkpoints
from headscope.core.models.hardware import Hardware
from headscope.core.models.judge import ItemGame
from headscope.core.models.likelihood import Likelihood
from headscope.core.pipelines.lab import shared_lab
from headscope.core.seeds import generator

from .common import command_line, show, timed

Rows = list[dict[str, object]]
TRIALS = 10


def heatmap() -> Rows:
    """From a cold start to a finished study, pruning curves and all."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "mine.csv"
        core.pairs("blimp", ["coordinate_structure_constraint_object_extraction"])[:40].to_csv(file)
        return [command_line("attribute", "timed", "--model", "openai-community/gpt2", "--suite", str(file))]


def placement() -> Rows:
    """Thirty development pairs, which neither trained the classifier nor made a map, of seeded random paradigms."""
    blimp, rows = open_suite("blimp"), []
    for name in generator("placement trials").choice(blimp.select(), TRIALS, replace=False).tolist():
        items = blimp.paradigm(name).items("development")[:30]
        table = pd.DataFrame([("mine", "mine", item.good, item.bad, "") for item in items], columns=OWN_COLUMNS)
        seconds, near = timed(lambda: core.place(OwnSuite("mine", table), "bert").iloc[0])  # noqa: B023 (called at once)
        found = {"itself": near["neighbour"] == name, "its phenomenon": near["phenomenon"] == blimp.phenomena[name]}
        rows.append({"paradigm": name} | found | {"verdict": near["verdict"][:40], "s": seconds})
    return rows


def scale() -> Rows:
    pairs, rows = core.pairs("blimp"), []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            table = pd.concat([pairs.assign(paradigm=pairs["paradigm"] + f" {n}") for n in range(copies)])
            table.to_csv(file := Path(folder) / "suite.csv", index=False)
            rows.append({"what": "pairs", "pairs": len(table)} | command_line("pairs", str(file)))
            one = ["--paradigm", "anaphor_gender_agreement 0", "--adapter-from", "bert", "--suite", str(file)]
            rows.append({"what": "attribute, one paradigm", "pairs": len(table)} | command_line("attribute", "t", *one))
    return rows


def against_minicons() -> Rows:
    from minicons import scorer

    blimp, rows = open_suite("blimp"), []
    items = [item for name in blimp.select()[::3] for item in blimp.paradigm(name).items("development")[:2]]
    sentences = [sentence for item in items for sentence in (item.good, item.bad)]
    for model, peer, options in (
        ("openai-community/gpt2", scorer.IncrementalLMScorer, {"bos_token": True}),
        ("google-bert/bert-base-cased", scorer.MaskedLMScorer, {"PLL_metric": "within_word_l2r"}),
    ):
        checkpoint = checkpoints.find(model)
        theirs = peer(str(checkpoint.folder), "cpu")
        # minicons still calls this by the name that it had before transformers 5.
        theirs.tokenizer.batch_encode_plus = theirs.tokenizer.__call__
        score = partial(theirs.sequence_score, reduction=lambda x: x.sum(), **options)
        batches = [timed(partial(score, sentences[start : start + 32])) for start in range(0, len(sentences), 32)]
        slow, scores = sum(seconds for seconds, _ in batches), [float(each) for _, batch in batches for each in batch]
        for precision in dict.fromkeys(["fp32", shared_lab().hardware.precision]):
            judge, on = Likelihood(checkpoint, Hardware("cpu", precision)), np.ones((len(items), 144), bool)
            seconds, margins = timed(lambda: ItemGame(judge, items).margins(np.arange(len(items)), on))  # noqa: B023
            miss = np.abs(margins + np.diff(scores)[::2]).max()
            rows.append({"model": model, "precision": precision, "largest miss": miss, "times faster": slow / seconds})
    return rows


PARTS: dict[str, tuple[str, Callable[[], Rows]]] = {
    "heatmap": ("40 pairs on GPT-2", heatmap),
    "scale": ("BLiMP as one CSV file, and ten times that", scale),
    "placement": ("Placing 30 unseen pairs among bert's paradigms", placement),
    "minicons": ("Margins against minicons", against_minicons),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; default: all")
    for part in parser.parse_args().parts or PARTS:
        show(PARTS[part][0], PARTS[part][1]())
