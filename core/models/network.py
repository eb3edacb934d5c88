"""A transformer with a gate on every head. Gates are arguments, not state, so one model serves many threads."""

from collections.abc import Callable, Hashable, MutableMapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..arrays import Ints
from . import linear
from .architectures import Bert
from .hardware import Hardware
from .packing import Tokens, attend, positions, starts, token_rows


@dataclass(frozen=True)
class State:
    """The input to one layer. Rows with the same sequence and the same gates so far share one copy."""

    hidden: Tensor
    lengths: Ints
    copy_of_row: Ints


Memo = MutableMapping[Hashable, State]
Watcher = Callable[[int, tuple[Tensor, Tensor, Tensor], Tensor], None]
"""Is shown each layer's number, its queries, keys and values, and its heads' outputs."""


class Network:
    def __init__(self, parts: Bert, hardware: Hardware) -> None:
        """Take over a model. Its layers go to the hardware's precision; whatever is trained stays in fp32."""
        self.parts, self.hardware = parts, hardware
        self.shape = (len(parts.layers), parts.heads)
        parts.model.eval().to(hardware.device)
        for parameter in parts.layers.parameters():
            if not parameter.requires_grad:
                parameter.data = parameter.data.to(hardware.dtype)
        if hardware.device == "cpu" and linear.AVAILABLE:
            for layer in parts.layers:
                linear.pack_linears(layer)
                parts.fuse(layer)

    def logits(
        self,
        sequences: Sequence[Tokens],
        gates: Tensor | None = None,
        *,
        fill: Tensor | None = None,
        memo: Memo | None = None,
        watch: Watcher | None = None,
    ) -> Tensor:
        """Logits `[rows, labels]` for one batch of sequences in order of length.

        `gates` is `[rows, layers, heads]` on the CPU, 1 for on. A head that is off gives zero, or its row of `fill`
        (`[layers, heads, size]`). `memo` keeps this network's hidden states between calls, so that a call starts at
        the lowest layer whose gates it has not seen.
        """
        layers = len(self.parts.layers)
        keys: list[Hashable] = []
        start, state = 0, None
        if memo is not None and gates is not None:
            batch, filling = tuple(sequences), None if fill is None else fill.numpy().tobytes()
            for index in range(layers):
                below = gates[:, :index]
                keys.append((batch, below.bool().numpy().tobytes(), None if below.all() else filling))
                if known := memo.get(keys[index]):
                    start, state = index, known
        state = state or self._embed(sequences)
        for index in range(start, layers):
            if memo is not None and keys:
                memo[keys[index]] = state
            state = self._layer(index, state, gates, fill, watch)
        return self.parts.classify(state.hidden.float())[self._tensor(state.copy_of_row)]

    def _embed(self, sequences: Sequence[Tokens]) -> State:
        copies: dict[Tokens, int] = {}
        copy_of_row = np.array([copies.setdefault(sequence, len(copies)) for sequence in sequences])
        lengths = np.array([len(sequence.ids) for sequence in copies])
        hidden = self.parts.embed(
            self._tensor(np.concatenate([sequence.ids for sequence in copies])),
            self._tensor(np.concatenate([sequence.segments for sequence in copies])),
            self._tensor(positions(lengths)),
        )
        return State(hidden.to(self.hardware.dtype), lengths, copy_of_row)

    def _layer(
        self, index: int, state: State, gates: Tensor | None, fill: Tensor | None, watch: Watcher | None
    ) -> State:
        layer = self.parts.layers[index]
        hidden, lengths, copy_of_row = state.hidden, state.lengths, state.copy_of_row
        projections = self.parts.project(layer, hidden)
        context = attend(projections, lengths, self.parts.heads, self.parts.attention_dropout)
        if index == len(self.parts.layers) - 1:
            # The classifier reads only the first token.
            first = self._tensor(starts(lengths))
            context, hidden, lengths = context[first], hidden[first], np.ones_like(lengths)
        if watch:
            watch(index, projections, context)
        if gates is not None and (gates.requires_grad or not gates[:, index].all()):
            leaders, new_copies = _branch(copy_of_row, gates[:, index])
            if len(leaders) > len(lengths):
                rows = self._tensor(token_rows(lengths, copy_of_row[leaders]))
                context, hidden, lengths = context[rows], hidden[rows], lengths[copy_of_row[leaders]]
            copy_of_row = new_copies
            gate = gates[:, index].index_select(0, torch.from_numpy(np.repeat(leaders, lengths)))[..., None].to(context)
            context = context * gate if fill is None else torch.lerp(fill[index].to(context), context, gate)
        return State(self.parts.finish(layer, context.flatten(1), hidden), lengths, copy_of_row)

    def _tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, dtype=torch.long, device=self.hardware.device)


def _branch(copy_of_row: Ints, gates: Tensor) -> tuple[Ints, Ints]:
    """Split the copies whose rows differ in this layer's gates: one row that stands for each new copy, and each row's.

    Copies keep their order, and so stay sorted by length. Rows that need their own gradients never share.
    """
    difference = np.arange(len(gates)) if gates.requires_grad else gates.numpy()
    _, leaders, copies = np.unique(
        np.column_stack([copy_of_row, difference]), axis=0, return_index=True, return_inverse=True
    )
    return leaders, copies
