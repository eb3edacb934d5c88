"""The model's work behind a lesion, “Hear it” and a profile on GPT-2, beside TransformerLens and nnsight.

Neither has these features, so each is given the part that takes the time, in the same precision as Headscope.
Headscope's times include tokenising, and the peers' do not.
"""

import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from headscope.core.ablation import NEURONS, Ablation
from headscope.core.arrays import Floats
from headscope.core.data.treebank import EWT, open_treebank
from headscope.core.live.lab import shared_lab
from headscope.core.models import generation
from headscope.core.models.attention import word_attention
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.scorer import ItemScorer, gates_for
from headscope.core.studies.lesions import find_lesion
from headscope.core.studies.library import Library

from .common import GPT2, Rows, precisions, show, timed
from .peers import PEERS, Peer, batches

PARADIGM, LESION = "irregular_plural_subject_verb_agreement_2", "subject_verb_agreement"
PROMPT, TOKENS = "The books on the table", 24
SENTENCES = 150
type Ways = tuple[Callable[[], Any], Callable[[Peer], Any], Callable[[Any, Any], float] | None]
"""Headscope's, a peer's, and how well their results agree."""


def lesion_round(judge: Likelihood) -> Ways:
    items = GPT2.suite().paradigm(PARADIGM).items("development")[:50]
    encoded = batches(GPT2, [item.good for item in items] + [item.bad for item in items])

    def ours() -> Floats:
        scorer = ItemScorer(judge, [judge.encode(item) for item in items], kind=NEURONS)
        return scorer.gradients(np.arange(len(items)), np.ones((len(items), scorer.n_heads), bool))[1]

    def theirs(peer: Peer) -> Floats:
        slopes = torch.cat([peer.neuron_slopes(batch) for _, batch in encoded]).flatten(1).numpy()
        good, bad = np.split(slopes[np.argsort([*places for places, _ in encoded])], 2)
        return np.asarray(good - bad)

    return ours, theirs, lambda one, other: float(np.corrcoef(one.mean(0), other.mean(0))[0, 1])


def writing(judge: Likelihood) -> Ways:
    parts = find_lesion(Library.usual(), GPT2, LESION).ablation().neurons
    layers, places = np.divmod(parts, judge.network.counts[NEURONS])
    neurons = {int(layer): places[layers == layer].tolist() for layer in np.unique(layers)}
    ids = torch.tensor([[judge.special, *judge.tokenizer.encode(PROMPT).ids]])

    def ours() -> str:
        gates = gates_for(judge.network, Ablation(neurons=parts, off="zero"), None)
        return "".join(step.text for step in generation.continuation(judge, PROMPT, gates, tokens=TOKENS))

    @torch.no_grad()
    def theirs(peer: Peer) -> str:
        return str(judge.tokenizer.decode(peer.written(ids, neurons, TOKENS)))

    return ours, theirs, lambda one, other: float(one == other)


def profiling(judge: Likelihood) -> Ways:
    sentences = [each for each in open_treebank(EWT).sentences() if 3 <= len(each.words) <= 40][:SENTENCES]
    spans = [(sentence.text, [word.span for word in sentence.words]) for sentence in sentences]
    encoded = batches(GPT2, [sentence.text for sentence in sentences])

    @torch.no_grad()
    def theirs(peer: Peer) -> None:
        for _, batch in encoded:
            assert len(peer.attention(batch)) == GPT2.grid.layers

    return lambda: list(word_attention(judge, spans)), theirs, None


USES = {
    "Slopes of all neurons, 50 pairs": lesion_round,
    f"{TOKENS} tokens with a lesion": writing,
    f"Attention of {SENTENCES} sentences": profiling,
}


def best(work: Callable[[], Any]) -> tuple[float, Any]:
    return min((timed(work) for _ in range(2)), key=lambda each: each[0])


def measure(precision: str) -> Rows:
    hardware = Hardware(shared_lab().hardware.device, precision)
    rows: Rows = []
    judge, peers = Likelihood(GPT2.model.find(), hardware), [kind(GPT2, hardware.dtype) for kind in PEERS]
    for use, ways in USES.items():
        ours, theirs, agreement = ways(judge)
        seconds, found = best(ours)
        for peer in peers:
            peer_seconds, expected = best(partial(theirs, peer))
            row = {"precision": precision, "use": use, "s": seconds, "peer": peer.name, "its s": peer_seconds}
            rows.append(row | {"faster by": peer_seconds / seconds, "agree": agreement and agreement(found, expected)})
    return rows


if __name__ == "__main__":
    os.environ["WANDB_MODE"] = "disabled"
    warnings.simplefilter("ignore")
    show("GPT-2", [*measure(precision) for precision in precisions()])
