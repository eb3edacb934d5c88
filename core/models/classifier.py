"""The classifier judge: a margin for each pair under each mask, positive when it picks the good sentence."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from ..arrays import Bools, Floats, Ints
from ..data.task import Item
from ..errors import HeadscopeError
from .architectures import architecture
from .checkpoints import Checkpoint
from .hardware import Hardware
from .loading import load_pair_model, load_tokenizer, merge_adapter
from .network import Memo, Network
from .packing import Tokens, attention_weights, batches


def encode(tokenizer: Tokenizer, pairs: Sequence[tuple[str, str]], max_tokens: int) -> list[Tokens]:
    sequences = []
    for pair in pairs:
        encoding = tokenizer.encode(*pair)
        if len(encoding.ids) > max_tokens:
            raise HeadscopeError(
                f"The pair that begins “{pair[0][:40]}…” has {len(encoding.ids)} tokens, "
                f"and this model reads at most {max_tokens}. Shorten the sentences."
            )
        sequences.append(Tokens(tuple(encoding.ids), tuple(encoding.type_ids)))
    return sequences


class Classifier:
    def __init__(self, checkpoint: Checkpoint, adapter: Path, hardware: Hardware) -> None:
        model, _ = load_pair_model(checkpoint)
        merge_adapter(model, adapter)
        self.network = Network(architecture(model.config.model_type)(model), hardware)
        self.tokenizer = load_tokenizer(checkpoint)

    def encode(self, items: Sequence[Item]) -> list[Tokens]:
        return encode(self.tokenizer, [item.shown for item in items], self.network.parts.max_tokens)

    def is_tie(self, item: Item) -> bool:
        """Whether the model sees the same tokens twice, so that no answer can be right."""
        return bool(self.tokenizer.encode(item.good).ids == self.tokenizer.encode(item.bad).ids)

    @torch.inference_mode()
    def mean_outputs(self, items: Sequence[Item]) -> Floats:
        """Each head's mean output `[heads of all layers, size]` over the tokens that the judgement passes through."""
        sums: dict[int, Tensor] = {}
        counts: dict[int, int] = {}

        def add(layer: int, _: object, outputs: Tensor) -> None:
            sums[layer] = outputs.float().sum(0) + sums.get(layer, 0)
            counts[layer] = len(outputs) + counts.get(layer, 0)

        sequences = sorted(self.encode(items), key=lambda sequence: len(sequence.ids))
        for batch in batches(np.array([len(each.ids) for each in sequences]), self.network.hardware.batch_tokens):
            self.network.logits([sequences[row] for row in batch], watch=add)
        return torch.cat([sums[layer] / counts[layer] for layer in sorted(sums)]).cpu().numpy()

    @torch.inference_mode()
    def attention(self, item: Item, on: Bools, head: int, fill: Floats | None = None) -> tuple[list[str], Floats]:
        """The pair's words, and the share of each word's attention (row) that one head gives to each word (column)."""
        layer, place = divmod(head, self.network.shape[1])
        seen: list[Tensor] = []

        def keep(index: int, projections: tuple[Tensor, Tensor, Tensor], _: Tensor) -> None:
            if index == layer:
                query, key, _ = (each.float().unflatten(1, (self.network.shape[1], -1)) for each in projections)
                seen.append(attention_weights(query[:, place], key[:, place]))

        gates = torch.tensor(on, dtype=torch.float32).view(1, *self.network.shape)
        self.network.logits(self.encode([item]), gates, fill=_fill(fill, self.network), watch=keep)
        words, word_of_token = self._words(item)
        member = np.equal.outer(np.arange(len(words)), word_of_token).astype(float)
        # A word receives what its pieces receive, and gives the mean of what they give.
        return words, member @ seen[0].cpu().numpy() @ member.T / member.sum(1, keepdims=True)

    def _words(self, item: Item) -> tuple[list[str], Ints]:
        """Words as the user typed them, found by character offsets, and the word that each token is in."""
        encoding = self.tokenizer.encode(*item.shown)
        words: list[str] = []
        word_of_token = []
        previous, start = None, 0
        for token, side, word, (first, last) in zip(
            encoding.tokens, encoding.sequence_ids, encoding.word_ids, encoding.offsets, strict=True
        ):
            if side is None or (side, word) != previous:
                words.append(token)
                previous, start = (side, word), first
            if side is not None:
                words[-1] = item.shown[side][start:last].strip()
            word_of_token.append(len(words) - 1)
        return words, np.array(word_of_token)


class ItemGame:
    """Some items before one judge: the game that estimators play and that pruning scores.

    `fill` holds the outputs of heads that are off (zero by default). `between` is called at each layer, and may
    raise to abandon the work.
    """

    def __init__(
        self,
        judge: Classifier,
        items: Sequence[Item],
        *,
        fill: Floats | None = None,
        memo: Memo | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> None:
        self.network, self.memo, self.between = judge.network, memo, between
        self.fill = _fill(fill, judge.network)
        self.n_items, self.n_heads = len(items), int(np.prod(judge.network.shape))
        self.sequences = judge.encode(items)
        self.lengths = np.array([len(sequence.ids) for sequence in self.sequences])
        self.signs = np.array([0 if judge.is_tie(item) else 1 if item.good_first else -1 for item in items])

    @torch.inference_mode()
    def margins(self, items: Ints, on: Bools) -> Floats:
        margins = np.empty(len(items), np.float32)
        for rows, gates in self._batches(items, on, self.network.hardware.batch_tokens * 2):
            margins[rows] = self._first_over_second(items[rows], gates, self.memo).cpu().numpy()
        return np.asarray(margins * self.signs[items], np.float32)

    def gradients(self, items: Ints, on: Bools) -> Floats:
        gradients = np.empty(on.shape, np.float32)
        # A backward pass keeps every layer's activations, so its batches are smaller.
        for rows, gates in self._batches(items, on, self.network.hardware.batch_tokens // 2):
            total = self._first_over_second(items[rows], gates.requires_grad_(), None).sum()
            gradients[rows] = torch.autograd.grad(total, gates)[0].flatten(1).numpy()
        return np.asarray(gradients * self.signs[items, None], np.float32)

    def _batches(self, items: Ints, on: Bools, tokens: int) -> Iterator[tuple[Ints, Tensor]]:
        """Rows by length, then item, then mask, so that those which can share their lower layers meet in a batch."""
        order = np.lexsort([*np.packbits(on, axis=1).T[::-1], items, self.lengths[items]])
        for batch in batches(self.lengths[items[order]], tokens):
            rows = order[batch]
            yield rows, torch.tensor(on[rows], dtype=torch.float32).view(-1, *self.network.shape)

    def _first_over_second(self, items: Ints, gates: Tensor, memo: Memo | None) -> Tensor:
        sequences = [self.sequences[item] for item in items]
        logits = self.network.logits(sequences, gates, fill=self.fill, memo=memo, watch=lambda *_: self.between())
        return logits[:, 0] - logits[:, 1]


def _fill(outputs: Floats | None, network: Network) -> Tensor | None:
    return None if outputs is None else torch.tensor(outputs).view(*network.shape, -1)
