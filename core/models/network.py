"""A transformer with a gate on every head and every feed-forward neuron: what both runners offer to the judges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arrays import Bools, Floats, Ints
from .gates import Gates
from .hardware import Hardware
from .packing import Layout, Tokens
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class State:
    """Sequences on their way through a network. Rows with the same sequence and the same gates so far share one copy.

    At the end, `hidden` holds only what is read. Give it to that network's `features` or `classify`.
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
    """`[tokens, parts, size]`. The last layer may have only the tokens that are read."""
    ids: Ints
    """Of those tokens."""


type Memo = MutableMapping[Hashable, State]
type Watcher = Callable[[Seen], None]
type Reader = Callable[[Sequence[int]], Tensor]
"""Is given the next tokens of one text, and gives the features `[1, width]` that predict the token after them."""


class Network(ABC):
    """It takes a model over, and must be tuned before it runs. Then any number of threads can share it."""

    model: Any
    causal: bool
    shape: tuple[int, int]
    """Layers, and heads in each."""
    counts: Mapping[str, int]
    """How many parts of each kind a layer has."""
    max_tokens: int
    specials: Mapping[str, int]
    """The tokenizer's special tokens, which have mean outputs of their own."""
    hardware: Hardware
    """What it really computes on, which is not what was asked for if that failed the check."""
    vocabulary: Vocabulary
    """Only a language model has one."""
    runner: str
    """`fast` or `general`."""
    notes: tuple[str, ...] = ()
    """For the user: what the check on loading changed, and why."""

    @abstractmethod
    def tune(self, hardware: Hardware, onednn: bool) -> None:
        """Move to the hardware. The layers go to its precision; whatever is being trained stays in fp32.

        Only on a CPU in fp32 without `onednn` does the model stay as it was, so that it can be tuned again.
        """

    @property
    @abstractmethod
    def adapted(self) -> Sequence[str]:
        """The modules that LoRA adapts: those that make queries and values."""

    @abstractmethod
    def run(
        self,
        sequences: Sequence[Tokens],
        gates: Gates | None = None,
        *,
        memo: Memo | None = None,
        watch: Watcher | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> State:
        """One batch of sequences, best in order of length, through every layer. `gates` has a row for each.

        `memo` lets the fast runner keep hidden states between calls, so that a call starts at the lowest layer whose
        gates it has not seen. `between` is called at each layer, and may raise to abandon the work.
        """

    @abstractmethod
    def features(self, state: State) -> Tensor:
        """For a language model, `[tokens read, width]`: what the vocabulary turns into probabilities."""

    @abstractmethod
    def classify(self, state: State) -> Tensor:
        """For a classifier, the logits `[copies, labels]`."""

    @abstractmethod
    def attention(self, sequences: Sequence[Tokens], gates: Gates | None = None) -> list[Floats]:
        """For each sequence, which must not fork, `[layers, heads, from token, to token]`. `gates` has one row."""

    def reader(self, gates: Gates | None = None, between: Callable[[], None] = lambda: None) -> Reader:
        """For a causal model that writes. `gates` has one row. This reader starts again from the first token."""
        text: list[int] = []

        @torch.inference_mode()
        def read(ids: Sequence[int]) -> Tensor:
            text.extend(ids)
            sequence = Tokens(tuple(text), (0,) * len(text), (len(text) - 1,))
            return self.features(self.run([sequence], gates, between=between))

        return read

    @torch.inference_mode()
    def log_probabilities(
        self, sequences: Sequence[Tokens], gates: Gates | None = None, between: Callable[[], None] = lambda: None
    ) -> list[Floats]:
        """For each sequence, the natural log-probability of each of its targets, whatever their weights."""
        state = self.run(sequences, gates, between=between)
        tokens = np.array([target.token for copy in state.layout.sequences for target in copy.targets])
        scores = self.vocabulary.scores(self.features(state), state.layout.tensor(tokens), np.ones(len(tokens), bool))
        by_copy = np.split(scores.cpu().numpy(), np.cumsum(state.layout.read[1])[:-1])
        return [by_copy[copy] for copy in state.copy_of_row]


def distinct(sequences: Sequence[Tokens]) -> tuple[list[Tokens], Ints]:
    """One copy of each sequence, and each row's copy."""
    copies: dict[Tokens, int] = {}
    copy_of_row = np.array([copies.setdefault(sequence, len(copies)) for sequence in sequences])
    return list(copies), copy_of_row


def branch(copy_of_row: Ints, on: Bools | None) -> tuple[Ints, Ints]:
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
