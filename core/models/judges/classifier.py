"""The classifier judge: the model, fine-tuned to say which of two sentences is grammatical."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...arrays import Ints
from ...data.task import Item
from ...errors import HeadscopeError
from ..check import Source, checked
from ..checkpoints import Checkpoint
from ..hardware import Hardware
from ..loading import load_pair_model, load_tokenizer, merge_adapter
from ..network import State
from ..packing import Target, Tokens
from ..tokenizing import encode_pairs, words_of
from .base import Judge


class Classifier(Judge):
    """It may lean to one position whatever the sentences. The mean of both orders cancels that."""

    orders = 2

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware, adapter: Path | None = None) -> None:
        if adapter is None:
            raise HeadscopeError("The classifier judge needs a trained adapter.")

        def load() -> Any:
            model, _ = load_pair_model(checkpoint)
            merge_adapter(model, adapter)
            return model

        self.tokenizer, specials = load_tokenizer(checkpoint)
        self.network, _ = checked(Source(checkpoint, self.tokenizer, specials, load, f"adapter {adapter}"), hardware)

    def encode(self, item: Item) -> list[Tokens]:
        return self._in_orders([item, replace(item, good_first=not item.good_first)])

    def encode_one_order(self, item: Item) -> list[Tokens]:
        return self._in_orders([item])

    def _in_orders(self, orders: list[Item]) -> list[Tokens]:
        if self.tokenizer.encode(orders[0].good).ids == self.tokenizer.encode(orders[0].bad).ids:
            return []
        sequences = encode_pairs(self.tokenizer, [each.shown for each in orders], self.network.max_tokens)
        return [
            replace(sequence, targets=(Target(0, (1 if each.good_first else -1) / len(orders)),))
            for sequence, each in zip(sequences, orders, strict=True)
        ]

    def score(self, state: State) -> Tensor:
        """The logit of the first position less that of the second, times the target's weight."""
        logits = self.network.classify(state)
        weights = torch.tensor([each.targets[0].weight for each in state.layout.sequences]).to(logits)
        return (logits[:, 0] - logits[:, 1]) * weights

    def reading(self, item: Item) -> tuple[Tokens, list[str], Ints]:
        (sequence,) = encode_pairs(self.tokenizer, [item.shown], self.network.max_tokens)
        return sequence, *words_of(self.tokenizer.encode(*item.shown), item.shown)
