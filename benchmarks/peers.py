"""TransformerLens and nnsight behind one interface, each on the model as transformers loads it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor

from headscope.core.studies.heads import HeadStudy

from .common import plain_model

BATCH = 50
"""Sentences. In order of length, and so many at a time, the peers waste least on padding."""


def batches(study: HeadStudy, texts: Sequence[Any]) -> list[tuple[list[int], Any]]:
    """Each batch's places among the texts, and its tokens. A text is a sentence, or two for a classifier."""
    tokenizer = plain_model(study.name)[1]
    if not study.has_adapter:
        texts = [tokenizer.bos_token + text for text in texts]
    lengths = [len(ids) for ids in tokenizer(texts)["input_ids"]]
    order = sorted(range(len(texts)), key=lengths.__getitem__)
    groups = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    return [(group, tokenizer([texts[at] for at in group], padding=True, return_tensors="pt")) for group in groups]


def scores(batch: Any, logits: Tensor) -> Tensor:
    """A classifier's first logit less its second, or each sentence's log-probability."""
    if logits.ndim == 2:
        return (logits[:, 0] - logits[:, 1]).float()
    real = batch["attention_mask"][:, 1:].bool()
    found = logits[:, :-1][real].float().log_softmax(1).gather(1, batch["input_ids"][:, 1:][real][:, None])[:, 0]
    return torch.zeros(real.shape).masked_scatter(real, found).sum(1)


class Peer(ABC):
    """For `bert` and `gpt2`. Only `toggled` takes the classifier."""

    name: str

    def __init__(self, study: HeadStudy, dtype: torch.dtype) -> None:
        self.study, self.model = study, copy.deepcopy(plain_model(study.name)[0]).to(dtype).requires_grad_(False)
        self.layers, self.heads = study.grid.layers, study.grid.heads

    @abstractmethod
    def toggled(self, batch: Any, off: dict[int, int], start: int, inputs: dict[int, Any]) -> Tensor:
        """Logits with one head zeroed in some layers, from the layer `start` on. `inputs` keeps each layer's input."""

    @abstractmethod
    def neuron_slopes(self, batch: Any) -> Tensor:
        """`[sentences, layers, neurons]`: the slope of each sentence's log-probability in a gate on each neuron."""

    @abstractmethod
    def attention(self, batch: Any) -> list[Tensor]:
        """Each layer's weights."""

    @abstractmethod
    def written(self, ids: Tensor, neurons: dict[int, list[int]], tokens: int) -> list[int]:
        """The likeliest continuation, with these neurons of each layer zeroed."""


class Nnsight(Peer):
    name = "nnsight"

    def __init__(self, study: HeadStudy, dtype: torch.dtype) -> None:
        from nnsight import NNsight

        super().__init__(study, dtype)
        self.wrapped = NNsight(self.model)

    def toggled(self, batch: Any, off: dict[int, int], start: int, inputs: dict[int, Any]) -> Any:
        wrapped, is_bert = self.wrapped, self.study.has_adapter
        with wrapped.trace(**batch):
            for index, layer in enumerate(wrapped.bert.encoder.layer if is_bert else wrapped.transformer.h):
                if index < start:
                    layer.skip(inputs[index + 1])
                    continue
                inputs[index] = layer.input
                if index in off:
                    mixing = layer.attention.E_output.dense if is_bert else layer.attn.c_proj
                    mixing.input.unflatten(-1, (self.heads, -1))[:, :, off[index]] = 0
            logits = wrapped.output.logits.save()
        return logits

    def neuron_slopes(self, batch: Any) -> Tensor:
        wrapped, gates = self.wrapped, _gates(self.model, batch)
        with wrapped.trace(**batch):
            for layer, gate in zip(wrapped.transformer.h, gates, strict=True):
                layer.mlp.c_proj.input = layer.mlp.c_proj.input * gate
            logits = wrapped.output.logits.save()
        return _slopes(batch, logits, gates)

    def attention(self, batch: Any) -> list[Tensor]:
        self.model.set_attn_implementation("eager")
        wrapped, found = self.wrapped, []
        with wrapped.trace(**batch) as tracer:
            for layer in wrapped.transformer.h:
                found.append(layer.attn.output[1])
            tracer.stop()
        self.model.set_attn_implementation("sdpa")
        return found

    def written(self, ids: Tensor, neurons: dict[int, list[int]], tokens: int) -> list[int]:
        wrapped, past, found = self.wrapped, transformers.DynamicCache(), []
        for _ in range(tokens):
            with wrapped.trace(input_ids=ids, past_key_values=past, use_cache=True, logits_to_keep=1):
                for index, own in neurons.items():
                    wrapped.transformer.h[index].mlp.c_proj.input[..., own] = 0
                logits = wrapped.output.logits.save()
            found.append(int(ids := logits[:, -1:].argmax(2)))
        return found


class TransformerLens(Peer):
    """It takes no classifier, so it runs BERT's layers inside a masked model, and stops before that one's head."""

    name = "TransformerLens"

    def __init__(self, study: HeadStudy, dtype: torch.dtype) -> None:
        from transformer_lens import TransformerBridge

        super().__init__(study, dtype)
        folder, given = study.model.find().folder, self.model
        if study.has_adapter:
            given = transformers.AutoModelForMaskedLM.from_pretrained(folder, dtype=dtype)
            given.bert.encoder = self.model.bert.encoder
        self.bridge = TransformerBridge.boot_transformers(str(folder), hf_model=given, device="cpu", dtype=dtype)
        self.bridge.requires_grad_(False)

    def toggled(self, batch: Any, off: dict[int, int], start: int, inputs: dict[int, Any]) -> Any:
        def keep(hidden: Any, hook: Any) -> None:
            inputs[hook.layer()] = hidden

        def silence(outputs: Any, hook: Any, head: int) -> None:
            outputs[:, :, head] = 0

        hooks: list[Any] = [(f"blocks.{index}.hook_in", keep) for index in range(start, self.layers)]
        hooks += [(f"blocks.{index}.attn.hook_z", partial(silence, head=head)) for index, head in off.items()]
        run = partial(self.bridge.run_with_hooks, fwd_hooks=hooks, attention_mask=batch["attention_mask"])
        run = partial(run, inputs[start], start_at_layer=start) if start else partial(run, batch["input_ids"])
        if not self.study.has_adapter:
            return run()
        segments = {} if start else {"token_type_ids": batch["token_type_ids"]}
        hidden = run(stop_at_layer=self.layers, **segments)
        return self.model.classifier(self.model.bert.pooler(hidden))

    def neuron_slopes(self, batch: Any) -> Tensor:
        gates = _gates(self.model, batch)
        hooks = [(lambda name: name.endswith("mlp.out.hook_in"), lambda outputs, hook: outputs * gates[hook.layer()])]
        logits = self.bridge.run_with_hooks(batch["input_ids"], fwd_hooks=hooks, attention_mask=batch["attention_mask"])
        return _slopes(batch, logits, gates)

    def attention(self, batch: Any) -> list[Tensor]:
        found: list[Tensor] = []
        hooks = [
            (f"blocks.{index}.attn.hook_pattern", lambda weights, hook: found.append(weights))
            for index in range(self.layers)
        ]
        self.bridge.run_with_hooks(
            batch["input_ids"], fwd_hooks=hooks, attention_mask=batch["attention_mask"], stop_at_layer=self.layers
        )
        return found

    def written(self, ids: Tensor, neurons: dict[int, list[int]], tokens: int) -> list[int]:
        def silence(outputs: Any, hook: Any) -> None:
            outputs[..., neurons[hook.layer()]] = 0

        with self.bridge.hooks(fwd_hooks=[(f"blocks.{index}.mlp.out.hook_in", silence) for index in neurons]):
            found = self.bridge.generate(ids, max_new_tokens=tokens, do_sample=False, stop_at_eos=False, verbose=False)
        return list(found[0, ids.shape[1] :].tolist())


PEERS = (Nnsight, TransformerLens)


def _gates(model: Any, batch: Any) -> list[Tensor]:
    shape = len(batch["input_ids"]), 1, 4 * model.config.n_embd
    return [torch.ones(shape, dtype=model.dtype, requires_grad=True) for _ in range(model.config.n_layer)]


def _slopes(batch: Any, logits: Tensor, gates: list[Tensor]) -> Tensor:
    return torch.cat(torch.autograd.grad(scores(batch, logits).sum(), gates), 1).float()
