"""The new margins after one more head goes off: against TransformerLens and nnsight.

Heads are zeroed, and a classifier sees both orders. The peers get what a skilled user would give them: Headscope's
precision, batches in order of length that are already tokenised, and the hidden states below the toggled layer, kept
from the toggle before.
"""

import argparse
import os
import statistics
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch

from headscope.core.ablation import Ablation
from headscope.core.arrays import Floats
from headscope.core.data.task import Item
from headscope.core.live import prune
from headscope.core.live.lab import Lab
from headscope.core.studies.heads import HeadStudy

from .common import BERT, GPT2, empty_home, precisions, show, timed
from .peers import PEERS, Peer, batches, scores

PARADIGMS = ("anaphor_gender_agreement", "wh_vs_that_with_gap_long_distance")
LAYERS, HEADS = BERT.grid.layers, BERT.grid.heads
# One head of each layer, in a shuffled order.
TOGGLES = [int(layer * HEADS + layer % HEADS) for layer in np.random.default_rng(0).permutation(LAYERS)]


def ours(lab: Lab, study: HeadStudy, paradigm: str, off: str) -> list[tuple[float, Floats]]:
    """Each toggle's seconds and margins."""
    items = tuple(study.suite().paradigm(paradigm).items("development"))

    def after(count: int) -> Floats:
        trial = prune.Trial(items, Ablation(tuple(sorted(TOGGLES[:count])), off=off))
        return prune.score(lab, study, trial, keep_states=True).after.fair

    after(0)
    return [timed(partial(after, count + 1)) for count in range(len(TOGGLES))]


def theirs(peer: Peer, items: Sequence[Item]) -> Iterator[tuple[float, Floats]]:
    good, bad = [item.good for item in items], [item.bad for item in items]
    texts = [*zip(good + bad, bad + good, strict=True)] if peer.study.has_adapter else good + bad
    encoded = [(places, batch, dict[int, Any]()) for places, batch in batches(peer.study, texts)]

    def after(count: int) -> Floats:
        off, found = dict(divmod(head, HEADS) for head in TOGGLES[:count]), np.zeros(len(texts))
        for places, batch, inputs in encoded:
            logits = peer.toggled(batch, off, TOGGLES[count - 1] // HEADS if count else 0, inputs)
            found[places] = scores(batch, logits).numpy()
        return np.asarray(np.subtract(*np.split(found, 2)) / (2 if peer.study.has_adapter else 1))

    after(0)
    return (timed(partial(after, count + 1)) for count in range(len(TOGGLES)))


def measure(study: HeadStudy, paradigm: str, precision: str) -> dict[str, object]:
    with empty_home():
        os.environ["HEADSCOPE_PRECISION"] = precision
        lab = Lab()
        own = ours(lab, study, paradigm, "zero")
    items, seconds = study.suite().paradigm(paradigm).items("development"), statistics.median(s for s, _ in own)
    row: dict[str, object] = {"study": study.name, "paradigm": paradigm, "precision": precision, "ms": 1000 * seconds}
    for kind in PEERS:
        with torch.no_grad():
            run = list(theirs(kind(study, lab.hardware.dtype), items))
        row[f"faster than {kind.name} by"] = statistics.median(s for s, _ in run) / seconds
        row[f"{kind.name}'s miss"] = np.abs(run[-1][1] - own[-1][1]).max()
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paradigms", nargs="*", default=PARADIGMS)
    os.environ["WANDB_MODE"] = "disabled"
    warnings.simplefilter("ignore")
    cases = product((GPT2, BERT), parser.parse_args().paradigms, precisions())
    show("One toggle (medians over the layers)", [measure(*case) for case in cases])
