"""What every judge does: it turns an item into sequences, and their last hidden states into scores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from ...ablation import HEADS
from ...arrays import Floats, Ints
from ...data.task import Item
from ..checkpoints import Checkpoint
from ..gates import TOKEN_KINDS, Gates, token_kinds
from ..hardware import Hardware
from ..network import Network, Seen, State
from ..packing import Tokens, by_length
from ..tokenizing import by_word


class Judge(ABC):
    network: Network
    tokenizer: Tokenizer
    orders = 1
    """In how many orders it reads an item. With two, `encode` gives the item's own order first."""

    @abstractmethod
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware, adapter: Path | None = None) -> None: ...

    @abstractmethod
    def encode(self, item: Item) -> list[Tokens]:
        """The sequences whose scores add up to the item's margin. A tie, whose sides are the same tokens, has none."""

    def encode_one_order(self, item: Item) -> list[Tokens]:
        """The same as the paper reads an item."""
        return self.encode(item)

    @abstractmethod
    def score(self, state: State) -> Tensor:
        """`[copies]`, from the last layer's output."""

    @abstractmethod
    def reading(self, item: Item) -> tuple[Tokens, list[str], Ints]:
        """What to show attention over: a sequence, its words, and the word that each token is in."""

    @torch.inference_mode()
    def mean_outputs(self, items: Sequence[Item]) -> dict[str, Floats]:
        """For each kind of part, `[layers, kinds of token, parts, size]`, over the tokens of the items' sequences."""
        sums: dict[str, dict[int, Tensor]] = {kind: {} for kind in self.network.counts}
        counts = np.zeros(len(TOKEN_KINDS))

        def add(seen: Seen) -> None:
            member = np.equal.outer(np.arange(len(TOKEN_KINDS)), token_kinds(seen.ids, self.network.specials))
            total = torch.tensordot(torch.tensor(member).to(seen.outputs.device).float(), seen.outputs.float(), 1)
            sums[seen.kind][seen.layer] = total + sums[seen.kind].get(seen.layer, 0)
            if (seen.layer, seen.kind) == (0, HEADS):
                counts[:] += member.sum(1)

        # Every token is read, so that the last layer computes them all.
        sequences = [replace(each, read=tuple(range(len(each.ids)))) for item in items for each in self.encode(item)]
        for batch in by_length(sequences, self.network.hardware.batch_tokens):
            self.network.run([sequences[row] for row in batch], watch=add)
        divisor = np.maximum(counts, 1).astype(np.float32)[:, None, None]
        return {kind: torch.stack(list(each.values())).cpu().numpy() / divisor for kind, each in sums.items()}

    def attention(self, item: Item, head: int, gates: Gates | None = None) -> tuple[list[str], Floats]:
        """The words, and the share of each word's attention (row) that one head gives to each word (column)."""
        sequence, words, word_of_token = self.reading(item)
        weights = self.network.attention([sequence], gates)[0][divmod(head, self.network.shape[1])]
        return words, by_word(weights, np.equal.outer(np.arange(len(words)), word_of_token).astype(np.float32))
