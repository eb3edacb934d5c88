"""A judge gives each pair a margin under each mask, positive when it prefers the good sentence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from ..arrays import Bools, Floats, Ints
from ..data.task import Item
from .architectures import Parts
from .network import Gates, Memo, Network, State
from .packing import Projections, Tokens, attention_weights, batches, by_length, spans, starts


class Judge(ABC):
    network: Network[Parts]
    tokenizer: Tokenizer

    @abstractmethod
    def encode(self, item: Item) -> list[Tokens]:
        """The sequences whose scores add up to the item's margin, but for its `sign`."""

    @abstractmethod
    def score(self, state: State) -> Tensor:
        """`[copies]`, from the last layer's output."""

    @abstractmethod
    def reading(self, item: Item) -> tuple[Tokens, list[str], Ints]:
        """What to show attention over: a sequence, its words, and the word that each token is in."""

    def sign(self, item: Item) -> int:
        """Zero where the model sees the same tokens twice, so that no answer can be right."""
        return int(self.tokenizer.encode(item.good).ids != self.tokenizer.encode(item.bad).ids)

    @torch.inference_mode()
    def mean_outputs(self, items: Sequence[Item]) -> Floats:
        """Each head's mean output `[heads of all layers, size]` over the tokens that the judgement passes through."""
        sums: dict[int, Tensor] = {}
        counts: dict[int, int] = {}

        def add(layer: int, _: object, outputs: Tensor) -> None:
            sums[layer] = outputs.float().sum(0) + sums.get(layer, 0)
            counts[layer] = len(outputs) + counts.get(layer, 0)

        sequences = [sequence for item in items for sequence in self.encode(item)]
        for batch in by_length(sequences, self.network.hardware.batch_tokens):
            self.network.run([sequences[row] for row in batch], watch=add)
        return torch.cat([sums[layer] / counts[layer] for layer in sorted(sums)]).cpu().numpy()

    @torch.inference_mode()
    def attention(self, item: Item, on: Bools, head: int, fill: Floats | None = None) -> tuple[list[str], Floats]:
        """The words, and the share of each word's attention (row) that one head gives to each word (column)."""
        layer, place = divmod(head, self.network.shape[1])
        sequence, words, word_of_token = self.reading(item)
        visible = torch.ones(len(sequence.ids), len(sequence.ids), dtype=torch.bool).tril()
        seen: list[Tensor] = []

        def keep(index: int, projections: Projections, _: Tensor) -> None:
            if index == layer:
                query, key, _ = (each[:, place].float().cpu() for each in projections)
                seen.append(attention_weights(query, key, visible if self.network.parts.causal else None))

        self.network.run([sequence], self.network.gates(on, _fill(fill, self.network)), watch=keep)
        member = np.equal.outer(np.arange(len(words)), word_of_token).astype(float)
        # A word receives what its pieces receive, and gives the mean of what they give.
        return words, member @ seen[0].numpy() @ member.T / member.sum(1, keepdims=True)


class ItemGame:
    """Some items before one judge: the game that estimators play and that pruning scores.

    `fill` holds the outputs of heads that are off (zero by default). `between` is called at each layer, and may
    raise to abandon the work.
    """

    def __init__(
        self,
        judge: Judge,
        items: Sequence[Item],
        *,
        fill: Floats | None = None,
        memo: Memo | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> None:
        self.judge, self.network, self.memo, self.between = judge, judge.network, memo, between
        self.fill = _fill(fill, judge.network)
        self.n_items, self.n_heads = len(items), int(np.prod(judge.network.shape))
        self.n_first = judge.network.shape[1]
        encoded = [judge.encode(item) for item in items]
        self.counts = np.array([len(sequences) for sequences in encoded])
        self.sequences = [sequence for sequences in encoded for sequence in sequences]
        self.lengths = np.array([len(sequence.ids) for sequence in self.sequences], int)
        self.signs = np.array([judge.sign(item) for item in items])
        self.batch_tokens = self.network.hardware.batch_tokens

    @torch.inference_mode()
    def margins(self, items: Ints, on: Bools) -> Floats:
        return self._sum(items, on, 2, 1, lambda sequences, gates: self._scores(sequences, gates, self.memo))[:, 0]

    def gradients(self, items: Ints, on: Bools) -> tuple[Floats, Floats]:
        def with_slopes(sequences: Sequence[Tokens], gates: Gates) -> Tensor:
            gates.values.requires_grad_()
            scores = self._scores(sequences, gates, None)
            return torch.column_stack([scores.detach(), torch.autograd.grad(scores.sum(), gates.values)[0].flatten(1)])

        # A backward pass keeps every layer's activations, so its batches are smaller.
        both = self._sum(items, on, 0.5, 1 + self.n_heads, with_slopes)
        return both[:, 0], both[:, 1:]

    def _scores(self, sequences: Sequence[Tokens], gates: Gates, memo: Memo | None) -> Tensor:
        state = self.network.run(sequences, gates, memo=memo, watch=lambda *_: self.between())
        return self.judge.score(state)[state.layout.tensor(state.copy_of_row)]

    def _sum(
        self, items: Ints, on: Bools, room: float, width: int, compute: Callable[[Sequence[Tokens], Gates], Tensor]
    ) -> Floats:
        """`[rows, width]`: what `compute` gives for each row's sequences, added up."""
        rows = np.repeat(np.arange(len(items)), self.counts[items])
        pieces = spans(starts(self.counts)[items], self.counts[items])
        # By length, then sequence, then mask, so that those which can share their lower layers meet in a batch.
        order = np.lexsort([*np.packbits(on, axis=1)[rows].T[::-1], pieces, self.lengths[pieces]])
        total, done = np.zeros((len(items), width)), 0
        while done < len(order):
            left = order[done:]
            try:
                for places in batches(self.lengths[pieces[left]], int(self.batch_tokens * room)):
                    batch = left[places]
                    gates = self.network.gates(on[rows[batch]], self.fill)
                    result = compute([self.sequences[piece] for piece in pieces[batch]], gates)
                    np.add.at(total, rows[batch], result.reshape(-1, width).cpu().numpy())
                    done += len(batch)
            except torch.OutOfMemoryError:
                self.batch_tokens = self.network.hardware.smaller(self.batch_tokens)
        return np.asarray(total * self.signs[items, None], np.float32)


def _fill(outputs: Floats | None, network: Network[Parts]) -> Tensor | None:
    return None if outputs is None else torch.tensor(outputs).view(*network.shape, -1)
