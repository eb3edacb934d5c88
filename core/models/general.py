"""The general runner: any family, through the model's own `forward`, gated at the inputs of its output projections."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from ..ablation import HEADS
from ..arrays import Floats, Ints
from . import linear
from .anatomy import anatomy_of
from .checkpoints import Checkpoint
from .gates import Gates, token_kinds
from .hardware import PLAINEST, Hardware
from .network import Memo, Network, Reader, Seen, State, Watcher, branch, distinct
from .packing import Layout, Tokens
from .padding import Padded, padded
from .vocabulary import LinearVocabulary, OwnVocabulary


@dataclass(frozen=True)
class Shortcuts:
    """Ways to save work that suit some families and not others. The check on loading finds out which."""

    trees: bool = False
    """The model obeys a mask and positions that are given to it, so that sentences can share their beginning."""
    cache: bool = False
    """It can keep its keys and values while it writes."""
    linear_logits: bool = False
    """Its logits are just what its output embeddings give."""


@dataclass(frozen=True)
class _Call:
    """What the hooks do in one call."""

    at_parts: Callable[[str, int, Tensor], Tensor]
    """Is given a kind of part, a layer, and the input of that output projection. Gives the input to go on with."""
    at_features: Callable[[Tensor], Tensor]
    """The same for the input of the output embeddings."""


# The hooks keep nothing. They do what this says, and it is set for one call in one thread. At any other time, and in
# any other thread, they do nothing.
_CALL: ContextVar[_Call | None] = ContextVar("call", default=None)


def _parts_hook(kind: str, layer: int, module: nn.Module, arguments: tuple[Tensor, ...]) -> Tensor | None:
    return call.at_parts(kind, layer, arguments[0]) if (call := _CALL.get()) else None


def _features_hook(module: nn.Module, arguments: tuple[Tensor, ...]) -> Tensor | None:
    return call.at_features(arguments[0]) if (call := _CALL.get()) else None


class GeneralNetwork(Network):
    runner = "general"

    def __init__(self, model: Any, specials: Mapping[str, int], checkpoint: Checkpoint, shortcuts: Shortcuts) -> None:
        self.anatomy, self.shortcuts = anatomy_of(model, checkpoint), shortcuts
        self.model, self.specials, self.causal, self.shape = model, specials, checkpoint.causal, checkpoint.shape
        self.counts, self.max_tokens, self.hardware = self.anatomy.counts, self.anatomy.max_tokens, PLAINEST
        config = model.config.get_text_config()
        known = range(model.get_input_embeddings().weight.shape[0])
        self._filler: int = config.pad_token_id if getattr(config, "pad_token_id", None) in known else 0
        self._segments: int = getattr(config, "type_vocab_size", 0)
        self._hooks: list[RemovableHandle] = []

    def tune(self, hardware: Hardware, onednn: bool) -> None:
        self.hardware = hardware
        for hook in self._hooks:
            hook.remove()
        self.model.eval().to(hardware.device)
        if onednn or hardware.precision != "fp32":
            replacement = partial(linear.InPrecision, dtype=hardware.dtype, onednn=onednn)
            for stack in self.anatomy.stacks:
                linear.replace_frozen(self.model.get_submodule(stack), replacement)
        self._hooks = [
            self.model.get_submodule(name).register_forward_pre_hook(partial(_parts_hook, kind, layer))
            for kind, names in self.anatomy.outputs.items()
            for layer, name in enumerate(names)
        ]
        if (embeddings := self.model.get_output_embeddings()) is not None:
            self._hooks.append(embeddings.register_forward_pre_hook(_features_hook))
            if self.shortcuts.linear_logits:
                self.vocabulary = LinearVocabulary(embeddings, hardware, onednn)
            else:
                self.vocabulary = OwnVocabulary(partial(_own_logits, self.model), hardware)

    @property
    def adapted(self) -> Sequence[str]:
        return self.anatomy.queries_and_values

    def features(self, state: State) -> Tensor:
        return state.hidden

    def classify(self, state: State) -> Tensor:
        return state.hidden

    def run(
        self,
        sequences: Sequence[Tokens],
        gates: Gates | None = None,
        *,
        memo: Memo | None = None,
        watch: Watcher | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> State:
        leaders, copy_of_row = branch(distinct(sequences)[1], self._differences(gates, len(sequences)))
        layout, batch = self._batch([sequences[row] for row in leaders])
        gate, cells = self._gate(gates, batch.ids, leaders[batch.copies], between), layout.tensor(batch.cells)

        def at_parts(kind: str, layer: int, x: Tensor) -> Tensor:
            if watch:
                watch(Seen(layer, kind, x.reshape(batch.ids.size, self.counts[kind], -1)[cells], layout.ids))
            return gate(kind, layer, x)

        outputs, features = self._forward(batch.inputs | self._no_cache, at_parts)
        if features is None:
            return State(outputs.logits, layout, copy_of_row)
        return State(features[cells[layout.tensor(layout.read[0])]], layout, copy_of_row)

    @torch.inference_mode()
    def attention(self, sequences: Sequence[Tokens], gates: Gates | None = None) -> list[Floats]:
        layout, batch = self._batch(sequences)
        gate = self._gate(gates, batch.ids, np.zeros_like(batch.copies), lambda: None)
        outputs, _ = self._forward(batch.inputs | self._no_cache | {"output_attentions": True}, gate)
        weights = torch.stack(outputs.attentions, dim=1).float().cpu().numpy()
        return [own[..., :length, :length] for own, length in zip(weights, layout.lengths, strict=True)]

    def reader(self, gates: Gates | None = None, between: Callable[[], None] = lambda: None) -> Reader:
        if not self.shortcuts.cache:
            return super().reader(gates, between)
        kept: dict[str, Any] = {"use_cache": True}

        @torch.inference_mode()
        def read(ids: Sequence[int]) -> Tensor:
            gate = self._gate(gates, np.array([ids]), np.zeros(1, int), between)
            inputs = {"input_ids": torch.tensor([ids], device=self.hardware.device)}
            outputs, features = self._forward(inputs | kept, gate)
            # transformers is changing over from the second name to the first.
            name = "cache" if "cache" in outputs else "past_key_values"
            kept[name] = outputs[name]
            assert features is not None
            return features[-1:]

        return read

    @property
    def _no_cache(self) -> dict[str, Any]:
        return {"use_cache": False} if self.causal else {}

    def _differences(self, gates: Gates | None, rows: int) -> Any:
        """`[rows, some parts]`: the gates in which rows differ. None where gradients keep every row apart."""
        if gates is not None and gates.traced:
            return None
        layers = range(self.shape[0]) if gates is not None and gates.on else ()
        return np.hstack([np.empty((rows, 0), bool), *(gates.differences(layer) for layer in layers if gates)])

    def _batch(self, sequences: Sequence[Tokens]) -> tuple[Layout, Padded]:
        layout = Layout.of(sequences, self.causal, self.hardware.device)
        # A mask of ours replaces the model's own, and so would lift its limit on how far back a token sees.
        trees = self.shortcuts.trees and int(layout.lengths.max()) <= self.anatomy.window
        return layout, padded(layout, self._filler, self._segments, trees=trees)

    def _gate(
        self, gates: Gates | None, ids: Ints, rows: Ints, between: Callable[[], None]
    ) -> Callable[[str, int, Tensor], Tensor]:
        """For the tokens `ids[lines, length]`, where each line has the gates of one of the `rows`."""
        row_of_token, kinds = (
            torch.as_tensor(each, dtype=torch.long, device=self.hardware.device)
            for each in (np.repeat(rows, ids.shape[1]), token_kinds(ids.ravel(), self.specials))
        )

        def gate(kind: str, layer: int, x: Tensor) -> Tensor:
            if kind == HEADS:
                between()
            if gates is None:
                return x
            outputs = x.reshape(ids.size, self.counts[kind], -1)
            return gates.apply(kind, layer, outputs, row_of_token, kinds).reshape(x.shape)

        return gate

    def _forward(
        self, inputs: Mapping[str, Any], at_parts: Callable[[str, int, Tensor], Tensor]
    ) -> tuple[Any, Tensor | None]:
        """The model's outputs. A language model makes no logits, and gives its features `[all tokens, width]`."""
        features: list[Tensor] = []

        def keep(x: Tensor) -> Tensor:
            features.append(x.flatten(0, -2))
            return x[..., :0, :]

        outputs = _call(self.model, inputs, _Call(at_parts, keep))
        return outputs, features[0] if features else None


def has_linear_logits(model: Any) -> bool:
    """Whether the model leaves its logits alone after the output embeddings. Large ones would show any cap."""
    embeddings = model.get_output_embeddings()
    if not isinstance(embeddings, nn.Linear):
        return False
    features = 100 * torch.arange(float(embeddings.in_features)).sin()[None]
    with embeddings.register_forward_pre_hook(_features_hook):
        own = _own_logits(model, features)
    expected = embeddings(features)
    return own.shape == expected.shape and torch.allclose(own, expected, rtol=1e-5, atol=1e-3)


def _own_logits(model: Any, features: Tensor) -> Tensor:
    """`[rows, tokens]`. The model reads one token, and is handed the `features` just before its output embeddings."""
    inputs = {"input_ids": torch.zeros(1, 1, dtype=torch.long, device=features.device)}
    logits: Tensor = _call(model, inputs, _Call(lambda kind, layer, x: x, lambda _: features[None])).logits
    return logits[0].float()


def _call(model: Any, inputs: Mapping[str, Any], call: _Call) -> Any:
    before = _CALL.set(call)
    try:
        return model(**inputs, return_dict=True)
    finally:
        _CALL.reset(before)
