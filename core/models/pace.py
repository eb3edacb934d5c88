"""How long a model will take on this machine, with no need for its weights."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import nn

from . import linear
from .anatomy import anatomy_of
from .checkpoints import Checkpoint
from .hardware import Hardware
from .loading import sentence_lengths, skeleton

PRODUCT_SHARE = {"cpu": 0.7, "cuda": 0.2, "mps": 0.5}
"""Roughly the share of a pass that goes to matrix products."""


@dataclass(frozen=True)
class Pace:
    """Seconds."""

    token: float
    """Through every layer."""
    prediction: float
    """Of one token, over the whole vocabulary."""


def pace(checkpoint: Checkpoint, hardware: Hardware) -> Pace:
    model = skeleton(checkpoint)
    anatomy = anatomy_of(model, checkpoint)
    weights = sum(each.numel() for stack in anatomy.stacks for each in model.get_submodule(stack).parameters())
    seconds = _seconds_per_weight(anatomy.width, hardware) / PRODUCT_SHARE[hardware.device]
    return Pace(weights * seconds, model.config.get_text_config().vocab_size * anatomy.width * seconds)


@lru_cache(maxsize=8)
@torch.inference_mode()
def _seconds_per_weight(width: int, hardware: Hardware) -> float:
    """For one token, timed on a layer of the model's width."""
    plain = nn.Linear(width, 4 * width, device=hardware.device, dtype=hardware.dtype).requires_grad_(False)
    layer = linear.PackedLinear(plain) if linear.usable(hardware) else plain
    x, times = torch.ones(hardware.batch_tokens, width, device=hardware.device, dtype=hardware.dtype), []
    for _ in range(8):
        start = time.perf_counter()
        layer(x)[0, 0].item()
        times.append(time.perf_counter() - start)
    return float(np.median(times[2:])) / (len(x) * plain.weight.numel())


def pair_seconds(checkpoint: Checkpoint, hardware: Hardware, judge: str, sentences: Sequence[str]) -> float:
    """One forward pass over a pair of sentences like these."""
    speed, lengths = pace(checkpoint, hardware), sentence_lengths(checkpoint, sentences, paired=False)[0]
    if judge == "classifier":
        return float((2 * lengths.mean() + 3) * speed.token)
    if judge == "cloze":
        # Most pairs differ in one word, whose pieces take one or two masked copies.
        return float(1.5 * ((lengths.mean() + 2) * speed.token + speed.prediction))
    if checkpoint.causal:
        # The two sentences share their start, about two fifths of each.
        return float(lengths.mean() * (1.6 * speed.token + 1.2 * speed.prediction))
    return float(2 * (lengths * ((lengths + 2) * speed.token + speed.prediction)).mean())
