"""The fast runner, for the families that it knows: packed sequences, and shared work wherever gates agree."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from ..ablation import HEADS, NEURONS
from ..arrays import Floats
from . import linear
from .architectures import ARCHITECTURES, Encoder
from .gates import Gates, token_kinds
from .hardware import Hardware
from .network import Memo, Network, Reader, Seen, State, Watcher, branch, distinct
from .packing import Layout, Projections, Tokens, attend, attention_weights, spans, starts
from .vocabulary import LinearVocabulary


class FastNetwork(Network):
    runner = "fast"

    def __init__(self, model: Any, specials: Mapping[str, int]) -> None:
        self.parts = parts = ARCHITECTURES[model.config.model_type](model)
        self.model, self.specials, self.causal, self.max_tokens = model, specials, parts.causal, parts.max_tokens
        self.shape = (len(parts.layers), parts.heads)
        self.counts = {HEADS: parts.heads, NEURONS: parts.neurons}

    def tune(self, hardware: Hardware, onednn: bool) -> None:
        self.hardware = hardware
        self.model.eval().to(hardware.device)
        self.parts.cast(hardware.dtype)
        if onednn:
            for layer in self.parts.layers:
                linear.replace_frozen(layer, linear.PackedLinear)
                self.parts.fuse(layer)
            # What is left would keep the whole weights file in memory, with the layers that have just been replaced.
            for parameter in self.model.parameters():
                parameter.data = parameter.data.clone()
        if (embeddings := self.model.get_output_embeddings()) is not None:
            self.vocabulary = LinearVocabulary(embeddings, hardware, onednn)

    @property
    def adapted(self) -> Sequence[str]:
        return cast(Encoder, self.parts).adapted

    def features(self, state: State) -> Tensor:
        return self.parts.features(state.hidden.float())

    def classify(self, state: State) -> Tensor:
        return cast(Encoder, self.parts).classify(state.hidden.float())

    def run(
        self,
        sequences: Sequence[Tokens],
        gates: Gates | None = None,
        *,
        memo: Memo | None = None,
        watch: Watcher | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> State:
        keys: list[Hashable] = []
        start, state = 0, None
        if memo is not None and gates is not None:
            batch, below = tuple(sequences), gates.fingerprints(self.shape[0])
            keys = [(batch, index, each) for index, each in enumerate(below)]
            # Every mask starts from the whole model's states. Looking them up keeps them in a memo that forgets.
            for index in range(len(keys)):
                memo.get((batch, index, below[0]))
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
        copies, copy_of_row = distinct(sequences)
        layout = Layout.of(copies, self.parts.causal, self.hardware.device)
        segments = np.array([*sequence.segments for sequence in copies])
        hidden = self.parts.embed(layout.tensor(layout.ids), layout.tensor(segments), layout.positions)
        return State(hidden, layout, copy_of_row)

    def layer(
        self,
        index: int,
        state: State,
        gates: Gates | None = None,
        watch: Watcher | None = None,
        projections: Projections | None = None,
    ) -> State:
        """Give the state's `projections` if they are known already."""
        layer = self.parts.layers[index]
        hidden, layout, copy_of_row = state.hidden, state.layout, state.copy_of_row
        lengths, ids = layout.lengths, layout.ids
        projections = projections or self.parts.project(layer, hidden, layout.positions)
        context = layout.attend(projections, self.parts.attention_dropout)
        if index == self.shape[0] - 1:
            read, lengths = layout.read
            context, hidden, ids = context[layout.tensor(read)], hidden[layout.tensor(read)], ids[read]
        if gates is not None and not gates.touch(index):
            gates = None
        if gates is not None:
            leaders, new_copies = branch(copy_of_row, None if gates.traced else gates.differences(index))
            if len(leaders) > len(lengths):
                sources = copy_of_row[leaders]
                taken = spans(starts(lengths)[sources], lengths[sources])
                context, hidden, ids = context[layout.tensor(taken)], hidden[layout.tensor(taken)], ids[taken]
                layout, lengths = layout.take(sources), lengths[sources]
            copy_of_row = new_copies
            rows, kinds = layout.tensor(np.repeat(leaders, lengths)), layout.tensor(token_kinds(ids, self.specials))

        def gated(kind: str, outputs: Tensor) -> Tensor:
            if watch:
                watch(Seen(index, kind, outputs, ids))
            return (outputs if gates is None else gates.apply(kind, index, outputs, rows, kinds)).flatten(1)

        output = self.parts.finish(layer, gated(HEADS, context), hidden, lambda each: gated(NEURONS, each[..., None]))
        return State(output, layout, copy_of_row)

    @torch.inference_mode()
    def attention(self, sequences: Sequence[Tokens], gates: Gates | None = None) -> list[Floats]:
        state, gates = self.embed(sequences), gates and gates.repeated(len(sequences))
        lengths = state.layout.lengths.tolist()
        found: list[list[Tensor]] = [[] for _ in lengths]
        for index, layer in enumerate(self.parts.layers):
            queries, keys, _ = projections = self.parts.project(layer, state.hidden, state.layout.positions)
            by_copy = (each.float().cpu().transpose(0, 1).split(lengths, 1) for each in (queries, keys))
            for own, length, query, key in zip(found, lengths, *by_copy, strict=True):
                visible = torch.ones(length, length, dtype=torch.bool).tril() if self.causal else None
                own.append(attention_weights(query, key, visible))
            if index < self.shape[0] - 1:
                state = self.layer(index, state, gates, projections=projections)
        return [torch.stack(found[copy]).numpy() for copy in state.copy_of_row]

    def reader(self, gates: Gates | None = None, between: Callable[[], None] = lambda: None) -> Reader:
        """It keeps every layer's keys and values, so each token is computed once."""
        past: dict[int, tuple[Tensor, Tensor]] = {}
        tensor = partial(torch.as_tensor, dtype=torch.long, device=self.hardware.device)

        def gated(kind: str, index: int, kinds: Tensor, outputs: Tensor) -> Tensor:
            outputs = outputs.unflatten(1, (self.counts[kind], -1))
            return (gates.apply(kind, index, outputs, torch.zeros_like(kinds), kinds) if gates else outputs).flatten(1)

        @torch.inference_mode()
        def read(ids: Sequence[int]) -> Tensor:
            done = len(past[0][0]) if past else 0
            every, kinds = tensor(np.arange(done + len(ids))), tensor(token_kinds(np.array(ids), self.specials))
            positions = every[done:]
            hidden = self.parts.embed(tensor(ids), torch.zeros_like(positions), positions)
            for index, layer in enumerate(self.parts.layers):
                between()
                query, key, value = self.parts.project(layer, hidden, positions)
                if done:
                    key, value = torch.cat([past[index][0], key]), torch.cat([past[index][1], value])
                past[index] = key, value
                context = attend([query[None], key[None], value[None]], every <= positions[:, None], 0.0)
                context = gated(HEADS, index, kinds, context.flatten(1))
                hidden = self.parts.finish(layer, context, hidden, partial(gated, NEURONS, index, kinds))
            return self.parts.features(hidden[-1:].float())

        return read
