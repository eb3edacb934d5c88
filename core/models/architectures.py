"""The families that the fast runner knows. Tokens are packed end to end, so hidden states are `[tokens, width]`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from . import linear
from .packing import Projections

type Gate = Callable[[Tensor], Tensor]
"""Is given the activations of a layer's feed-forward neurons `[tokens, neurons]`, and gives those to go on with."""


class Parts(ABC):
    """A transformers model, cut at each layer's attention so that heads can be gated before they are mixed."""

    causal = False

    def __init__(self, model: Any) -> None:
        self.model, self.base, self.config = model, model.base_model, model.config
        self.heads: int = self.config.num_attention_heads
        self.neurons: int = self.count_neurons(self.config)
        self.max_tokens = self.room(self.config)

    @property
    @abstractmethod
    def layers(self) -> nn.ModuleList: ...

    @classmethod
    def room(cls, config: Any) -> int:
        """The longest sequence."""
        longest = config.max_position_embeddings - cls.first_position(config)
        return int(min(longest, getattr(config, "sliding_window", None) or longest))

    @staticmethod
    def first_position(config: Any) -> int:
        return 0

    @staticmethod
    def count_neurons(config: Any) -> int:
        """In each layer's feed-forward part."""
        return int(config.intermediate_size)

    @property
    def attention_dropout(self) -> float:
        return 0.0

    @abstractmethod
    def cast(self, dtype: torch.dtype) -> None:
        """Put the layers into the precision to compute in."""

    @abstractmethod
    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Tensor: ...

    @abstractmethod
    def project(self, layer: Any, hidden: Tensor, positions: Tensor) -> Projections: ...

    @abstractmethod
    def finish(self, layer: Any, context: Tensor, hidden: Tensor, gate: Gate) -> Tensor:
        """The rest of a layer, from its heads' outputs and its input."""

    @abstractmethod
    def features(self, hidden: Tensor) -> Tensor:
        """From the last layer's output to the input of the language model's output embeddings."""

    def fuse(self, layer: Any) -> None:  # noqa: B027 (optional)
        """Let the packed feed-forward layer apply its own activation."""

    def _by_head(self, *projections: Tensor) -> Projections:
        query, key, value = (each.unflatten(1, (self.heads, -1)) for each in projections)
        return query, key, value


class Encoder(Parts):
    adapted: tuple[str, ...]
    """The modules that LoRA adapts: queries and values."""

    def cast(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        for parameter in self.layers.parameters():
            if not parameter.requires_grad:
                parameter.data = parameter.data.to(dtype)

    @abstractmethod
    def classify(self, first: Tensor) -> Tensor:
        """Logits `[sequences, labels]` from the last layer's output at each sequence's first token."""


class Bert(Encoder):
    adapted = ("query", "value")

    @property
    def layers(self) -> Any:
        return self.base.encoder.layer

    @property
    def attention_dropout(self) -> float:
        return float(self.config.attention_probs_dropout_prob) if self.model.training else 0.0

    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Any:
        # A tokenizer may mark the second sentence for a model that has only one segment.
        segments = segments.clamp(max=self.config.type_vocab_size - 1)
        positions = positions + self.first_position(self.config)
        hidden = self.base.embeddings(input_ids=ids[None], token_type_ids=segments[None], position_ids=positions[None])
        return hidden[0].to(self.dtype)

    def project(self, layer: Any, hidden: Tensor, positions: Tensor) -> Projections:
        attention = layer.attention.self
        return self._by_head(attention.query(hidden), attention.key(hidden), attention.value(hidden))

    def finish(self, layer: Any, context: Tensor, hidden: Tensor, gate: Gate) -> Any:
        hidden = layer.attention.output(context, hidden)
        return layer.output(gate(layer.intermediate(hidden)), hidden)

    def classify(self, first: Tensor) -> Any:
        return self.model.classifier(self.base.pooler(first[:, None]))

    def features(self, hidden: Tensor) -> Any:
        return self.model.cls.predictions.transform(hidden)

    def fuse(self, layer: Any) -> None:
        if self.config.hidden_act == "gelu":
            layer.intermediate.dense.gelu, layer.intermediate.intermediate_act_fn = "none", nn.Identity()


class Roberta(Bert):
    @staticmethod
    def first_position(config: Any) -> int:
        return int(config.pad_token_id) + 1

    def classify(self, first: Tensor) -> Any:
        return self.model.classifier(first[:, None])

    def features(self, hidden: Tensor) -> Any:
        return self.model.lm_head.layer_norm(nn.functional.gelu(self.model.lm_head.dense(hidden)))


class DistilBert(Encoder):
    adapted = ("q_lin", "v_lin")

    @staticmethod
    def count_neurons(config: Any) -> int:
        return int(config.hidden_dim)

    @property
    def layers(self) -> Any:
        return self.base.transformer.layer

    @property
    def attention_dropout(self) -> float:
        return float(self.config.attention_dropout) if self.model.training else 0.0

    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Any:
        return self.base.embeddings(ids[None], position_ids=positions[None])[0].to(self.dtype)

    def project(self, layer: Any, hidden: Tensor, positions: Tensor) -> Projections:
        attention = layer.attention
        return self._by_head(attention.q_lin(hidden), attention.k_lin(hidden), attention.v_lin(hidden))

    def finish(self, layer: Any, context: Tensor, hidden: Tensor, gate: Gate) -> Any:
        hidden = layer.sa_layer_norm(layer.attention.out_lin(context) + hidden)
        neurons = gate(layer.ffn.activation(layer.ffn.lin1(hidden)))
        return layer.output_layer_norm(layer.ffn.dropout(layer.ffn.lin2(neurons)) + hidden)

    def classify(self, first: Tensor) -> Any:
        return self.model.classifier(self.model.dropout(self.model.pre_classifier(first).relu()))

    def features(self, hidden: Tensor) -> Any:
        return self.model.vocab_layer_norm(self.model.activation(self.model.vocab_transform(hidden)))

    def fuse(self, layer: Any) -> None:
        if self.config.activation == "gelu":
            layer.ffn.lin1.gelu, layer.ffn.activation = "none", nn.Identity()


class Decoder(Parts):
    """Its residual stream is never normalised and grows large, so that and the norms stay in fp32."""

    causal = True

    def cast(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        for module in self.layers.modules():
            if isinstance(module, nn.Linear):
                module.to(dtype)


class Gpt2(Decoder):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        # GPT-2 keeps its linear layers transposed, in a class of its own.
        for block in [block for layer in self.layers for block in (layer.attn, layer.mlp)]:
            for name, old in list(block.named_children()):
                if name.startswith("c_"):
                    setattr(block, name, linear.frozen(old.weight.T, old.bias))

    @staticmethod
    def count_neurons(config: Any) -> int:
        return int(config.n_inner or 4 * config.hidden_size)

    @property
    def layers(self) -> Any:
        return self.base.h

    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Any:
        return self.base.wte(ids) + self.base.wpe(positions)

    def project(self, layer: Any, hidden: Tensor, positions: Tensor) -> Projections:
        return self._by_head(*layer.attn.c_attn(layer.ln_1(hidden).to(self.dtype)).chunk(3, dim=1))

    def finish(self, layer: Any, context: Tensor, hidden: Tensor, gate: Gate) -> Any:
        hidden = hidden + layer.attn.c_proj(context)
        neurons = gate(layer.mlp.act(layer.mlp.c_fc(layer.ln_2(hidden).to(self.dtype))))
        return hidden + layer.mlp.c_proj(neurons)

    def features(self, hidden: Tensor) -> Any:
        return self.base.ln_f(hidden)

    def fuse(self, layer: Any) -> None:
        if self.config.activation_function == "gelu_new":
            layer.mlp.c_fc.gelu, layer.mlp.act = "tanh", nn.Identity()


class Llama(Decoder):
    """A head is a query head. Those of one group read the same keys and values, and are gated one by one."""

    @property
    def layers(self) -> Any:
        return self.base.layers

    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Any:
        return self.base.embed_tokens(ids)

    def project(self, layer: Any, hidden: Tensor, positions: Tensor) -> Projections:
        attention, normed = layer.self_attn, layer.input_layernorm(hidden).to(self.dtype)
        cos, sin = (each[0, :, None] for each in self.base.rotary_emb(hidden, positions[None]))

        def heads(projection: nn.Module, rotate: bool) -> Any:
            x = projection(normed).unflatten(1, (-1, attention.head_dim))
            if rotate:
                x = _rotated(x, cos, sin)
            return x[:, :, None].expand(-1, -1, self.heads // x.shape[1], -1).flatten(1, 2)

        return heads(attention.q_proj, True), heads(attention.k_proj, True), heads(attention.v_proj, False)

    def finish(self, layer: Any, context: Tensor, hidden: Tensor, gate: Gate) -> Any:
        hidden = hidden + layer.self_attn.o_proj(context)
        mlp, normed = layer.mlp, layer.post_attention_layernorm(hidden).to(self.dtype)
        return hidden + mlp.down_proj(gate(mlp.act_fn(mlp.gate_proj(normed)) * mlp.up_proj(normed)))

    def features(self, hidden: Tensor) -> Any:
        return self.base.norm(hidden)


class GptNeoX(Decoder):
    """Pythia's family. Attention and the feed-forward part usually both read the layer's input."""

    @property
    def layers(self) -> Any:
        return self.base.layers

    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Any:
        return self.base.embed_in(ids)

    def project(self, layer: Any, hidden: Tensor, positions: Tensor) -> Projections:
        together = layer.attention.query_key_value(layer.input_layernorm(hidden).to(self.dtype))
        query, key, value = together.unflatten(1, (self.heads, -1)).chunk(3, dim=2)
        cos, sin = (each[0, :, None] for each in self.base.rotary_emb(hidden, positions[None]))
        # Only the first part of each head carries the position.
        size = cos.shape[-1]
        query, key = (torch.cat([_rotated(x[..., :size], cos, sin), x[..., size:]], dim=2) for x in (query, key))
        return query, key, value

    def finish(self, layer: Any, context: Tensor, hidden: Tensor, gate: Gate) -> Any:
        attended = hidden + layer.attention.dense(context)
        normed = layer.post_attention_layernorm(hidden if layer.use_parallel_residual else attended).to(self.dtype)
        return attended + layer.mlp.dense_4h_to_h(gate(layer.mlp.act(layer.mlp.dense_h_to_4h(normed))))

    def features(self, hidden: Tensor) -> Any:
        return self.base.final_layer_norm(hidden)

    def fuse(self, layer: Any) -> None:
        if self.config.hidden_act == "gelu":
            layer.mlp.dense_h_to_4h.gelu, layer.mlp.act = "none", nn.Identity()


def _rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Queries or keys `[tokens, heads, size]` with their rotary position embeddings."""
    first, second = x.chunk(2, dim=-1)
    return (x * cos + torch.cat([-second, first], dim=-1) * sin).to(x.dtype)


ARCHITECTURES: dict[str, type[Parts]] = {
    "bert": Bert,
    "roberta": Roberta,
    "xlm-roberta": Roberta,
    "distilbert": DistilBert,
    "gpt2": Gpt2,
    "gpt_neox": GptNeoX,
    "llama": Llama,
    "mistral": Llama,
    "qwen2": Llama,
}
