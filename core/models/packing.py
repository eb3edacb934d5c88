"""Sequences laid end to end with no padding, and attention within each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..arrays import Ints


@dataclass(frozen=True)
class Tokens:
    """One tokenised sequence."""

    ids: tuple[int, ...]
    segments: tuple[int, ...]


def starts(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


def positions(lengths: Ints) -> Ints:
    """Each token's place in its own sequence."""
    return np.arange(lengths.sum()) - np.repeat(starts(lengths), lengths)


def token_rows(lengths: Ints, chosen: Ints) -> Ints:
    """The rows that hold the tokens of the chosen sequences."""
    return np.repeat(starts(lengths)[chosen], lengths[chosen]) + positions(lengths[chosen])


def batches(lengths: Ints, budget: int) -> Iterator[Ints]:
    """Consecutive runs of positions with about equal token counts of at most about `budget`."""
    if len(lengths):
        count = -(-int(lengths.sum()) // budget)
        batch = starts(lengths) * count // lengths.sum()
        yield from np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(batch)) + 1)


def attention_weights(query: Tensor, key: Tensor) -> Tensor:
    """`[..., tokens, size]` twice to `[..., tokens, tokens]`."""
    return torch.softmax(query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5, dim=-1)


def attend(projections: tuple[Tensor, Tensor, Tensor], lengths: Ints, heads: int, dropout: float) -> Tensor:
    """Each head's output `[tokens, heads, size]` for sequences in order of length.

    Sequences of one length form a plain batch, so no padding mask is needed and no sequence affects another.
    """
    sizes, counts = np.unique(lengths, return_counts=True)
    groups = zip(*(tensor.split((sizes * counts).tolist()) for tensor in projections), strict=True)
    outputs = []
    for size, count, group in zip(sizes.tolist(), counts.tolist(), groups, strict=True):
        query, key, value = (tensor.view(count, size, heads, -1).transpose(1, 2) for tensor in group)
        if value.requires_grad and value.device.type == "cpu":
            # The fused kernel's backward pass is very slow on a CPU.
            weights = torch.nn.functional.dropout(attention_weights(query.float(), key.float()), dropout)
            output = (weights @ value.float()).to(value.dtype)
        else:
            output = torch.nn.functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)
