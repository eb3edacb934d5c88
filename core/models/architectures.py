"""Where each architecture keeps its parts. Tokens are packed end to end, so hidden states are `[tokens, width]`."""

from typing import Any

from torch import Tensor, nn

from ..errors import HeadscopeError


class Bert:
    """A transformers model, cut at each layer's attention so that heads can be gated before they are mixed."""

    adapted = ("query", "value")

    def __init__(self, model: Any) -> None:
        self.model = model
        self.layers: nn.ModuleList = model.base_model.encoder.layer
        self.heads: int = model.config.num_attention_heads
        self.max_tokens: int = model.config.max_position_embeddings - self.first_position

    @property
    def first_position(self) -> int:
        return 0

    @property
    def attention_dropout(self) -> float:
        return float(self.model.config.attention_probs_dropout_prob) if self.model.training else 0.0

    def embed(self, ids: Tensor, segments: Tensor, positions: Tensor) -> Tensor:
        hidden: Tensor = self.model.base_model.embeddings(
            input_ids=ids[None], token_type_ids=segments[None], position_ids=positions[None] + self.first_position
        )
        return hidden[0]

    def project(self, layer: Any, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values."""
        attention = layer.attention.self
        return attention.query(hidden), attention.key(hidden), attention.value(hidden)

    def finish(self, layer: Any, context: Tensor, hidden: Tensor) -> Tensor:
        """The rest of a layer, from its heads' outputs and its input."""
        output: Tensor = layer.feed_forward_chunk(layer.attention.output(context, hidden))
        return output

    def classify(self, first: Tensor) -> Tensor:
        """Logits `[sequences, labels]` from the last layer's output at each sequence's first token."""
        logits: Tensor = self.model.classifier(self.model.base_model.pooler(first[:, None]))
        return logits

    def fuse(self, layer: Any) -> None:
        """Let the packed feed-forward layer apply its own activation."""
        if self.model.config.hidden_act == "gelu":
            layer.intermediate.dense.gelu = True
            layer.intermediate.intermediate_act_fn = nn.Identity()


class Roberta(Bert):
    @property
    def first_position(self) -> int:
        return int(self.model.config.pad_token_id) + 1

    def classify(self, first: Tensor) -> Tensor:
        logits: Tensor = self.model.classifier(first[:, None])
        return logits


ARCHITECTURES: dict[str, type[Bert]] = {"bert": Bert, "roberta": Roberta, "xlm-roberta": Roberta}


def architecture(model_type: str) -> type[Bert]:
    if model_type not in ARCHITECTURES:
        raise HeadscopeError(
            f"Models of type {model_type!r} are not supported. Choose one of type: {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[model_type]
