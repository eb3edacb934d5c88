"""Sequences laid end to end with no padding, and attention within each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..arrays import Ints

type Projections = tuple[Tensor, Tensor, Tensor]
"""Queries, keys and values, each `[tokens, heads, size]`."""


class Target(NamedTuple):
    """What is scored at a position that is read: the log-probability of a token, times a weight."""

    token: int
    weight: float
    normalised: bool = True
    """False where the weights at this position add up to zero. The softmax's normaliser then cancels."""


@dataclass(frozen=True)
class Tokens:
    """One tokenised sequence, or for a causal model a tree of sequences that share their beginnings."""

    ids: tuple[int, ...]
    segments: tuple[int, ...]
    read: tuple[int, ...] = (0,)
    """The positions whose last-layer output is wanted. That layer computes no others."""
    targets: tuple[Target, ...] = ()
    """One for each position that is read."""
    depths: tuple[int, ...] = ()
    """In a tree, each token's place in its own sentence."""
    ends: tuple[int, ...] = ()
    """In a tree, where each token's continuations end. Tokens from there on do not see it."""

    @property
    def forks(self) -> bool:
        return any(depth != place for place, depth in enumerate(self.depths))

    def lineages(self) -> list[tuple[int, ...]]:
        """For each token, the positions of its sentence's tokens from the first up to itself."""
        found: list[tuple[int, ...]] = []
        for place, depth in enumerate(self.depths or range(len(self.ids))):
            found.append((*found[-1][:depth], place) if found else (place,))
        return found

    def scored_paths(self) -> list[tuple[int, ...]]:
        """For a causal model: for each target, the tokens of its sentence up to and including it."""
        lineages, targets = self.lineages(), zip(self.read, self.targets, strict=True)
        return [(*(self.ids[at] for at in lineages[place]), target.token) for place, target in targets]


def starts(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


def spans(firsts: Ints, lengths: Ints) -> Ints:
    """Runs of consecutive numbers with these starts and lengths, end to end."""
    return np.arange(lengths.sum()) + np.repeat(firsts - starts(lengths), lengths)


def batches(lengths: Ints, budget: int) -> Iterator[Ints]:
    """Consecutive runs of positions with about equal token counts of at most about `budget`."""
    if len(lengths):
        count = -(-int(lengths.sum()) // budget)
        batch = starts(lengths) * count // lengths.sum()
        yield from np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(batch)) + 1)


def by_length(sequences: Sequence[Tokens], budget: int) -> Iterator[Ints]:
    """The positions of the sequences, in batches of similar length."""
    lengths = np.array([len(sequence.ids) for sequence in sequences])
    order = np.argsort(lengths, kind="stable")
    return (order[batch] for batch in batches(lengths[order], budget))


@dataclass(frozen=True)
class Layout:
    """Which sequence each stretch of packed tokens is. A sequence may be there several times."""

    sequences: Sequence[Tokens]
    lengths: Ints
    ids: Ints
    depths: Ints
    ends: Ints
    """The last three have an entry for each token."""
    causal: bool
    device: str

    @classmethod
    def of(cls, sequences: Sequence[Tokens], causal: bool, device: str) -> Layout:
        ids = [*each.ids for each in sequences]
        depths = [depth for each in sequences for depth in each.depths or range(len(each.ids))]
        ends = [end for each in sequences for end in each.ends or [len(each.ids)] * len(each.ids)]
        lengths = np.array([len(each.ids) for each in sequences])
        return cls(sequences, lengths, np.array(ids), np.array(depths), np.array(ends), causal, device)

    def take(self, copies: Ints) -> Layout:
        rows = spans(starts(self.lengths)[copies], self.lengths[copies])
        tokens = self.ids[rows], self.depths[rows], self.ends[rows]
        return Layout(
            [self.sequences[copy] for copy in copies], self.lengths[copies], *tokens, self.causal, self.device
        )

    def tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, dtype=torch.long).to(self.device, non_blocking=self.device == "cuda")

    @cached_property
    def positions(self) -> Tensor:
        """Each token's place in its own sentence."""
        return self.tensor(self.depths)

    @cached_property
    def read(self) -> tuple[Ints, Ints]:
        """The rows that are read, and how many of them each copy has."""
        counts = np.array([len(sequence.read) for sequence in self.sequences])
        places = np.array([*sequence.read for sequence in self.sequences], int)
        return np.repeat(starts(self.lengths), counts) + places, counts

    def _visible(self, copies: Ints, size: int) -> Tensor | None:
        """`[copies, 1, size, size]`: which token sees which, or None where all see all."""
        lengths = self.lengths[copies]
        if not self.causal and (lengths == size).all():
            return None
        key = torch.arange(size, device=self.device)
        if not self.causal:
            return key < self.tensor(lengths).view(-1, 1, 1, 1)
        # A row of padding must see something, so it sees the padding.
        ends = np.full((len(copies), size), size)
        ends[np.arange(size) < lengths[:, None]] = self.ends[spans(starts(self.lengths)[copies], lengths)]
        query = key[:, None]
        return (key <= query) & (query < self.tensor(ends).view(-1, 1, 1, size))

    @cached_property
    def _runs(self) -> list[tuple[int, int, Tensor | None]]:
        """Neighbours of one length form a plain batch: its sequences, their length and their mask."""
        runs = np.split(np.arange(len(self.lengths)), np.flatnonzero(np.diff(self.lengths)) + 1)
        return [(len(run), size := int(self.lengths[run[0]]), self._visible(run, size)) for run in runs]

    @cached_property
    def padding(self) -> tuple[int, Tensor, Tensor | None]:
        """The longest length, each token's row in a batch padded to it, and that batch's mask."""
        size, copies = int(self.lengths.max()), np.arange(len(self.lengths))
        return size, self.tensor(spans(copies * size, self.lengths)), self._visible(copies, size)

    def attend(self, projections: Projections, dropout: float) -> Tensor:
        """Each head's output `[tokens, heads, size]`. No sequence affects another."""
        if self.device != "cpu" and len(np.unique(self.lengths)) > 1:
            return self.attend_padded(projections, dropout)
        groups = zip(
            *(each.split([count * size for count, size, _ in self._runs]) for each in projections), strict=True
        )
        outputs = [
            attend([each.unflatten(0, (count, size)) for each in group], visible, dropout)
            for (count, size, visible), group in zip(self._runs, groups, strict=True)
        ]
        return outputs[0] if len(outputs) == 1 else torch.cat(outputs)

    def attend_padded(self, projections: Projections, dropout: float) -> Tensor:
        """The same in one call, as a GPU would rather do more work than start more kernels."""
        size, rows, visible = self.padding
        padded = [
            each.new_zeros(len(self.lengths) * size, *each.shape[1:])
            .index_copy_(0, rows, each)
            .unflatten(0, (-1, size))
            for each in projections
        ]
        return attend(padded, visible, dropout).index_select(0, rows)


def attention_weights(query: Tensor, key: Tensor, visible: Tensor | None) -> Tensor:
    """`[..., tokens, size]` twice to `[..., tokens, tokens]`."""
    scores = query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5
    return torch.softmax(scores if visible is None else scores.masked_fill(~visible, -torch.inf), dim=-1)


def attend(projections: Sequence[Tensor], visible: Tensor | None, dropout: float) -> Tensor:
    """`[sequences, tokens, heads, size]` three times to `[all tokens, heads, size]`."""
    query, key, value = (each.transpose(1, 2) for each in projections)
    if value.requires_grad and value.device.type == "cpu":
        # The fused kernel's backward pass is very slow on a CPU.
        weights = torch.nn.functional.dropout(attention_weights(query.float(), key.float(), visible), dropout)
        output = (weights @ value.float()).to(value.dtype)
    else:
        output = torch.nn.functional.scaled_dot_product_attention(query, key, value, visible, dropout)
    return output.transpose(1, 2).flatten(0, 1)
