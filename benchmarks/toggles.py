"""The new margins after one more head goes off: against plain transformers, TransformerLens and nnsight.

All score both orders, with heads zeroed. The peers get one padded batch, already tokenised. `resumed` is what a skilled
user would add: the hidden states below the toggled layer are kept from the toggle before, as Headscope keeps them.
"""

import copy
import os
import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from headscope.core.ablation import Ablation
from headscope.core.arrays import Floats
from headscope.core.data.suites import open_suite
from headscope.core.live import prune
from headscope.core.live.lab import Lab
from headscope.core.studies.heads import HeadStudy

from .common import BERT, Rows, empty_home, plain_batch, plain_model, plain_seconds, precisions, show, timed

PARADIGMS = ("anaphor_gender_agreement", "wh_vs_that_with_gap_long_distance")
LAYERS, HEADS = BERT.grid.layers, BERT.grid.heads
# One head of each layer, in a shuffled order.
TOGGLES = [int(layer * HEADS + layer % HEADS) for layer in np.random.default_rng(0).permutation(LAYERS)]
Peer = Callable[[Any, dict[int, int], int, dict[int, Any]], Any]
"""From a batch, the head that is off in each layer, the layer to start at, and each layer's input, to logits."""


def ours(lab: Lab, study: HeadStudy, paradigm: str, off: str) -> list[tuple[float, Floats]]:
    """Each toggle's seconds and margins."""
    items = tuple(study.suite().paradigm(paradigm).items("development"))

    def after(count: int) -> Floats:
        trial = prune.Trial(items, Ablation(tuple(sorted(TOGGLES[:count])), off=off))
        return prune.score(lab, study, trial, keep_states=True).after.fair

    after(0)
    return [timed(partial(after, count + 1)) for count in range(len(TOGGLES))]


def nnsight(model: Any) -> Peer:
    from nnsight import NNsight

    wrapped = NNsight(model)

    def run(batch: Any, off: dict[int, int], start: int, inputs: dict[int, Any]) -> Any:
        with wrapped.trace(**batch):
            for index, layer in enumerate(wrapped.bert.encoder.layer):
                if index < start:
                    layer.skip(inputs[index + 1])
                    continue
                inputs[index] = layer.input
                if index in off:
                    layer.attention.E_output.dense.input.unflatten(-1, (HEADS, -1))[:, :, off[index]] = 0
            logits = wrapped.output.logits.save()
        return logits

    return run


def transformer_lens(model: Any) -> Peer:
    """It takes no classifier, so it runs the same layers inside a masked model, and stops before that one's head."""
    from transformer_lens import TransformerBridge

    folder = BERT.model.find().folder
    masked = transformers.AutoModelForMaskedLM.from_pretrained(folder, dtype=model.dtype)
    masked.bert.encoder = model.bert.encoder
    bridge = TransformerBridge.boot_transformers(str(folder), hf_model=masked, device="cpu", dtype=model.dtype)

    def silence(outputs: Any, hook: Any, head: int) -> None:
        outputs[:, :, head] = 0

    def run(batch: Any, off: dict[int, int], start: int, inputs: dict[int, Any]) -> Any:
        def keep(hidden: Any, hook: Any) -> None:
            inputs[hook.layer()] = hidden

        hooks: list[Any] = [(f"blocks.{index}.hook_in", keep) for index in range(start, LAYERS)]
        hooks += [(f"blocks.{index}.attn.hook_z", partial(silence, head=head)) for index, head in off.items()]
        first = {"start_at_layer": start} if start else {"token_type_ids": batch["token_type_ids"]}
        hidden = bridge.run_with_hooks(
            inputs[start] if start else batch["input_ids"],
            fwd_hooks=hooks,
            attention_mask=batch["attention_mask"],
            stop_at_layer=LAYERS,
            **first,
        )
        return model.classifier(model.bert.pooler(hidden))

    return run


@torch.no_grad()
def theirs(peer: Peer, paradigm: str, resumed: bool) -> Iterator[tuple[float, Floats]]:
    """A full pass costs the same after any toggle, so only the last two are made."""
    items = open_suite("blimp").paradigm(paradigm).items("development")
    batch, inputs = plain_batch(BERT, items), dict[int, Any]()
    if resumed:
        peer(batch, {}, 0, inputs)
    for count in range(0 if resumed else len(TOGGLES) - 2, len(TOGGLES)):
        off = dict(divmod(head, HEADS) for head in TOGGLES[: count + 1])
        seconds, logits = timed(partial(peer, batch, off, TOGGLES[count] // HEADS * resumed, inputs))
        good_first, bad_first = -np.diff(logits.float().numpy()).reshape(2, -1)
        yield seconds, (good_first - bad_first) / 2


def measure(paradigm: str, precision: str) -> Rows:
    with empty_home():
        os.environ["HEADSCOPE_PRECISION"] = precision
        lab = Lab()
        own, again = (ours(lab, BERT, paradigm, "zero") for _ in range(2))
    runs = {"Headscope": own, "Headscope, a mask seen before": again}
    for build in (transformer_lens, nnsight):
        peer = build(copy.deepcopy(plain_model(BERT.name)[0]).to(lab.hardware.dtype))
        runs[build.__name__] = list(theirs(peer, paradigm, resumed=False))
        runs[f"{build.__name__}, resumed"] = list(theirs(peer, paradigm, resumed=True))
    plain = plain_seconds(BERT, open_suite("blimp").paradigm(paradigm).items("development"))
    medians = {name: statistics.median(seconds for seconds, _ in run) for name, run in runs.items()}
    return [
        {"precision": precision, "tool": name, "ms": 1000 * seconds, "times plain's speed": plain / seconds}
        | {"Headscope is faster by": seconds / medians["Headscope"]}
        | {"largest miss": np.abs(runs[name][-1][1] - own[-1][1]).max()}
        for name, seconds in medians.items()
    ]


if __name__ == "__main__":
    os.environ["WANDB_MODE"] = "disabled"
    warnings.simplefilter("ignore")
    for name in PARADIGMS:
        show(f"One toggle on {name} (medians)", [row for each in precisions() for row in measure(name, each)])
