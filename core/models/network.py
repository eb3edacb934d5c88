"""A transformer with a gate on every head. Gates are arguments, not state, so one model serves many threads."""

from collections.abc import Callable, Hashable, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..arrays import Bools, Ints
from . import linear
from .architectures import Parts
from .hardware import Hardware
from .packing import Layout, Projections, Tokens, spans, starts

P_co = TypeVar("P_co", bound=Parts, covariant=True)


@dataclass(frozen=True)
class State:
    """The input to one layer. Rows with the same sequence and the same gates so far share one copy.

    After the last layer, `hidden` holds only the tokens that are read.
    """

    hidden: Tensor
    layout: Layout
    copy_of_row: Ints


@dataclass(frozen=True)
class Gates:
    on: Bools
    """`[rows, layers, heads]`."""
    values: Tensor
    """The same as numbers on the device, for gradients to flow to."""
    fill: Tensor | None = None
    """`[layers, heads, size]`: what a head gives when it is off, if not zero."""


Memo = MutableMapping[Hashable, State]
Watcher = Callable[[int, Projections, Tensor], None]
"""Is shown each layer's number, its queries, keys and values, and its heads' outputs."""


class Network(Generic[P_co]):
    def __init__(self, parts: P_co, hardware: Hardware) -> None:
        """Take over a model. Its layers go to the hardware's precision; whatever is trained stays in fp32."""
        self.parts, self.hardware = parts, hardware
        self.shape = (len(parts.layers), parts.heads)
        parts.model.eval().to(hardware.device)
        parts.cast(hardware.dtype)
        if hardware.device == "cpu" and linear.AVAILABLE:
            for layer in parts.layers:
                linear.pack_linears(layer)
                parts.fuse(layer)

    def gates(self, on: Bools, fill: Tensor | None = None) -> Gates:
        """From `[rows, heads of all layers]`."""
        on = on.reshape(-1, *self.shape)
        return Gates(on, torch.tensor(on, device=self.hardware.device).float(), fill)

    def run(
        self,
        sequences: Sequence[Tokens],
        gates: Gates | None = None,
        *,
        memo: Memo | None = None,
        watch: Watcher | None = None,
    ) -> State:
        """One batch of sequences, best in order of length, through every layer.

        `memo` keeps this network's hidden states between calls, so that a call starts at the lowest layer whose gates
        it has not seen.
        """
        keys: list[Hashable] = []
        start, state = 0, None
        if memo is not None and gates is not None:
            batch, filling = tuple(sequences), None if gates.fill is None else gates.fill.numpy().tobytes()
            for index in range(self.shape[0]):
                below = gates.on[:, :index]
                keys.append((batch, below.tobytes(), None if below.all() else filling))
                if known := memo.get(keys[index]):
                    start, state = index, known
        state = state or self.embed(sequences)
        for index in range(start, self.shape[0]):
            if memo is not None and keys:
                memo[keys[index]] = state
            state = self.layer(index, state, gates, watch)
        return state

    def embed(self, sequences: Sequence[Tokens]) -> State:
        copies: dict[Tokens, int] = {}
        copy_of_row = np.array([copies.setdefault(sequence, len(copies)) for sequence in sequences])
        lengths = np.array([len(sequence.ids) for sequence in copies])
        layout = Layout(list(copies), np.arange(len(copies)), lengths, self.parts.causal, self.hardware.device)
        hidden = self.parts.embed(
            layout.tensor(np.array([token for sequence in copies for token in sequence.ids])),
            layout.tensor(np.array([segment for sequence in copies for segment in sequence.segments])),
            layout.positions,
        )
        return State(hidden, layout, copy_of_row)

    def layer(self, index: int, state: State, gates: Gates | None = None, watch: Watcher | None = None) -> State:
        layer = self.parts.layers[index]
        hidden, layout, copy_of_row, lengths = state.hidden, state.layout, state.copy_of_row, state.layout.lengths
        projections = self.parts.project(layer, hidden, layout.positions)
        context = layout.attend(projections, self.parts.attention_dropout)
        if index == self.shape[0] - 1:
            rows, lengths = layout.tensor(layout.read[0]), layout.read[1]
            context, hidden = context[rows], hidden[rows]
        if watch:
            watch(index, projections, context)
        if gates is not None and (gates.values.requires_grad or not gates.on[:, index].all()):
            leaders, new_copies = _branch(copy_of_row, None if gates.values.requires_grad else gates.on[:, index])
            if len(leaders) > len(lengths):
                sources = copy_of_row[leaders]
                rows = layout.tensor(spans(starts(lengths)[sources], lengths[sources]))
                context, hidden, layout, lengths = context[rows], hidden[rows], layout.take(sources), lengths[sources]
            copy_of_row = new_copies
            # An embedding is a row lookup whose backward pass adds in a fixed order on every device.
            gate = torch.nn.functional.embedding(layout.tensor(np.repeat(leaders, lengths)), gates.values[:, index])
            gate = gate[..., None].to(context)
            context = context * gate if gates.fill is None else torch.lerp(gates.fill[index].to(context), context, gate)
        return State(self.parts.finish(layer, context.flatten(1), hidden), layout, copy_of_row)


def _branch(copy_of_row: Ints, on: Bools | None) -> tuple[Ints, Ints]:
    """Split the copies whose rows differ in this layer's gates: one row that stands for each new copy, and each row's.

    Copies keep their order, and so stay sorted by length. With no gates to compare, no two rows share.
    """
    if copy_of_row.max() + 1 == len(copy_of_row):
        return np.argsort(copy_of_row), copy_of_row
    differences = np.arange(len(copy_of_row))[None] if on is None else np.packbits(on, axis=1).T
    keys = np.vstack([differences[::-1], copy_of_row])
    order = np.lexsort(keys)
    new = np.r_[True, np.diff(keys[:, order]).any(0)]
    copies = np.empty_like(order)
    copies[order] = np.cumsum(new) - 1
    return order[new], copies
