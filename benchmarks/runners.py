"""The general runner: its scoring against plain transformers, and its map against the fast runner's."""

import argparse
import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from headscope.core.arrays import Floats
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item
from headscope.core.models import checkpoints, linear
from headscope.core.models.checkpoints import Checkpoint
from headscope.core.models.gates import Means
from headscope.core.models.general import GeneralNetwork, Shortcuts
from headscope.core.models.hardware import detect
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.loading import load_language_model
from headscope.core.models.scorer import ItemScorer
from headscope.core.shapley.fast import Fast

from .common import Rows, show, timed
from .scoring import margins, sample

MODEL = "EleutherAI/pythia-160m"
PARADIGM = "regular_plural_subject_verb_agreement_1"


def runners(checkpoint: Checkpoint) -> dict[str, Likelihood]:
    """Judges of a causal model of a fast family, on the hardware that passed its check."""
    fast = Likelihood(checkpoint, detect())
    general, hardware = copy.copy(fast), fast.network.hardware
    shortcuts = Shortcuts(trees=True, cache=True, linear_logits=True)
    general.network = GeneralNetwork(load_language_model(checkpoint), fast.network.specials, checkpoint, shortcuts)
    general.network.tune(hardware, linear.usable(hardware))
    return {"fast": fast, "general": general}


@torch.inference_mode()
def plain_margins(model: Any, judge: Likelihood, items: Sequence[Item]) -> Floats:
    """Batches of 32 sentences in order of length, with the attention that transformers chooses."""
    sentences = {*item.sentences for item in items}
    ids = {each: [judge.special, *judge.tokenizer.encode(each, add_special_tokens=False).ids] for each in sentences}
    in_order, scores = sorted(ids, key=lambda each: len(ids[each])), dict[str, float]()
    for start in range(0, len(in_order), 32):
        batch = in_order[start : start + 32]
        lines = [torch.tensor(ids[each]) for each in batch]
        padded = torch.nn.utils.rnn.pad_sequence(lines, batch_first=True, padding_value=-1).to(model.device)
        real, tokens = padded >= 0, padded.clamp(min=0)
        logits = model(tokens, attention_mask=real, use_cache=False).logits[:, :-1].float()
        found = logits.log_softmax(2).gather(2, tokens[:, 1:, None])[..., 0] * real[:, 1:]
        scores.update(zip(batch, found.sum(1).tolist(), strict=True))
    return np.array([scores[item.good] - scores[item.bad] for item in items], np.float32)


def scoring(checkpoint: Checkpoint, judges: dict[str, Likelihood], items: Sequence[Item]) -> Rows:
    hardware = judges["fast"].network.hardware
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=hardware.dtype)
    ways = {"transformers": partial(plain_margins, model.to(hardware.device), judges["fast"], items)}
    ways |= {name: partial(margins, judge, items) for name, judge in judges.items()}
    results = {name: min((timed(way) for _ in range(2)), key=lambda each: each[0]) for name, way in ways.items()}
    plain_seconds, expected = results["transformers"]
    return [
        {"runner": name, "precision": hardware.precision, "pairs a second": len(items) / seconds}
        | {"times as fast as transformers": plain_seconds / seconds, "largest miss": np.abs(found - expected).max()}
        for name, (seconds, found) in results.items()
    ]


def mapping(judges: dict[str, Likelihood], items: Sequence[Item], method: Fast) -> Rows:
    def values(judge: Likelihood) -> Floats:
        scorer = ItemScorer(judge, [judge.encode(item) for item in items], means=Means(judge.mean_outputs(items)))
        return method.estimate(scorer, None, np.random.default_rng(0)).values

    results = {name: timed(partial(values, judge)) for name, judge in judges.items()}
    fast_seconds, expected = results["fast"]
    return [
        {"runner": name, "seconds": seconds, "times the fast runner's": seconds / fast_seconds}
        | {"correlation with its map": np.corrcoef(found, expected)[0, 1]}
        for name, (seconds, found) in results.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.runners", description=__doc__)
    parser.add_argument("--model", default=MODEL, help="a causal model of a family that the fast runner knows")
    checkpoint, blimp = checkpoints.find(parser.parse_args().model), open_suite("blimp")
    judges = runners(checkpoint)
    show(
        "Scoring 6 pairs of every paradigm; the goal is at least 1 time as fast", scoring(checkpoint, judges, sample(6))
    )
    items = blimp.paradigm(PARADIGM).items("attribution")
    show(f"A map of {PARADIGM}; the goal is at most 3 times the fast runner's", mapping(judges, items, Fast()))


if __name__ == "__main__":
    main()
