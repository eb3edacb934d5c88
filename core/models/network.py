"""A transformer with a gate on every head and every feed-forward neuron."""

from collections.abc import Callable, Hashable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor

from ..ablation import HEADS, NEURONS
from ..arrays import Bools, Ints
from . import linear
from .architectures import Parts
from .gates import Gates, token_kinds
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
class Seen:
    """The outputs of one kind of part in one layer, before their gates."""

    layer: int
    kind: str
    outputs: Tensor
    """`[tokens, parts, size]`. The last layer has only the tokens that are read."""
    ids: Ints
    """Of those tokens."""
    projections: Projections


Memo = MutableMapping[Hashable, State]
Watcher = Callable[[Seen], None]


class Network(Generic[P_co]):
    def __init__(self, parts: P_co, hardware: Hardware, specials: Mapping[str, int] | None = None) -> None:
        """Take over a model. Its layers go to the hardware's precision; whatever is trained stays in fp32.

        `specials` are the tokenizer's special tokens, which have mean outputs of their own.
        """
        self.parts, self.hardware, self.specials = parts, hardware, specials or {}
        self.shape = (len(parts.layers), parts.heads)
        self.counts = {HEADS: parts.heads, NEURONS: parts.neurons}
        """How many parts of each kind a layer has."""
        parts.model.eval().to(hardware.device)
        parts.cast(hardware.dtype)
        if hardware.device == "cpu" and linear.AVAILABLE:
            for layer in parts.layers:
                linear.pack_linears(layer)
                parts.fuse(layer)

    def run(
        self,
        sequences: Sequence[Tokens],
        gates: Gates | None = None,
        *,
        memo: Memo | None = None,
        watch: Watcher | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> State:
        """One batch of sequences, best in order of length, through every layer.

        `memo` keeps this network's hidden states between calls, so that a call starts at the lowest layer whose gates
        it has not seen. `between` is called before each layer, and may raise to abandon the work.
        """
        keys: list[Hashable] = []
        start, state = 0, None
        if memo is not None and gates is not None:
            batch = tuple(sequences)
            keys = [(batch, index, below) for index, below in enumerate(gates.fingerprints(self.shape[0]))]
            for index in reversed(range(len(keys))):
                if state := memo.get(keys[index]):
                    start = index
                    break
        state = state or self.embed(sequences)
        for index in range(start, self.shape[0]):
            between()
            if memo is not None and keys:
                memo[keys[index]] = state
            state = self.layer(index, state, gates, watch)
        return state

    def embed(self, sequences: Sequence[Tokens]) -> State:
        copies: dict[Tokens, int] = {}
        copy_of_row = np.array([copies.setdefault(sequence, len(copies)) for sequence in sequences])
        layout = Layout.of(list(copies), self.parts.causal, self.hardware.device)
        segments = np.array([segment for sequence in copies for segment in sequence.segments])
        hidden = self.parts.embed(layout.tensor(layout.ids), layout.tensor(segments), layout.positions)
        return State(hidden, layout, copy_of_row)

    def layer(self, index: int, state: State, gates: Gates | None = None, watch: Watcher | None = None) -> State:
        layer = self.parts.layers[index]
        hidden, layout, copy_of_row = state.hidden, state.layout, state.copy_of_row
        lengths, ids = layout.lengths, layout.ids
        projections = self.parts.project(layer, hidden, layout.positions)
        context = layout.attend(projections, self.parts.attention_dropout)
        if index == self.shape[0] - 1:
            read, lengths = layout.read
            context, hidden, ids = context[layout.tensor(read)], hidden[layout.tensor(read)], ids[read]
        if gates is not None and not gates.touch(index):
            gates = None
        if gates is not None:
            leaders, new_copies = _branch(copy_of_row, None if gates.traced else gates.differences(index))
            if len(leaders) > len(lengths):
                sources = copy_of_row[leaders]
                taken = spans(starts(lengths)[sources], lengths[sources])
                context, hidden, ids = context[layout.tensor(taken)], hidden[layout.tensor(taken)], ids[taken]
                layout, lengths = layout.take(sources), lengths[sources]
            copy_of_row = new_copies
            rows, kinds = layout.tensor(np.repeat(leaders, lengths)), layout.tensor(token_kinds(ids, self.specials))

        def gated(kind: str, outputs: Tensor) -> Tensor:
            if watch:
                watch(Seen(index, kind, outputs, ids, projections))
            return (outputs if gates is None else gates.apply(kind, index, outputs, rows, kinds)).flatten(1)

        output = self.parts.finish(layer, gated(HEADS, context), hidden, lambda each: gated(NEURONS, each[..., None]))
        return State(output, layout, copy_of_row)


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
