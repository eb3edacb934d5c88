"""An entailment model whose layers can be read and edited."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ..arrays import Floats
from ..errors import HeadscopeError
from .check import Source, checked
from .checkpoints import Checkpoint
from .fast import FastNetwork
from .hardware import Hardware
from .loading import load_nli_model, load_tokenizer, require_fast_encoder
from .network import State
from .packing import Tokens, by_length, starts
from .tokenizing import check_length, encode_pairs, first_piece, words_of

type Spans = Sequence[tuple[int, int]]


class Edit(Protocol):
    """`x - (x - centre) @ read.T @ write`, at every token of one layer's output."""

    @property
    def centre(self) -> Floats: ...
    @property
    def read(self) -> Floats: ...
    @property
    def write(self) -> Floats: ...


class Nli:
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        require_fast_encoder(checkpoint)
        self.tokenizer, _ = load_tokenizer(checkpoint)
        network, _ = checked(
            Source(checkpoint, self.tokenizer, {}, partial(load_nli_model, checkpoint), "nli"), hardware
        )
        if not isinstance(network, FastNetwork):
            raise HeadscopeError(
                f"Erasure needs the fast runner, which does not give the same numbers as {checkpoint.name} itself.",
                "Choose another NLI model, such as FacebookAI/roberta-large-mnli.",
            )
        self.network = network
        self.width: int = network.model.config.hidden_size

    def words(self, sentence: str) -> tuple[list[str], Tokens]:
        """The sentence's words, and a sequence that reads the first piece of each."""
        encoding = self.tokenizer.encode(sentence)
        check_length(sentence, len(encoding), self.network.max_tokens)
        words, word_of_token = words_of(encoding, [sentence])
        firsts = np.unique(word_of_token, return_index=True)[1].tolist()
        kept = {first: word for first, word in zip(firsts, words, strict=True) if word}
        kept = {first: word for first, word in kept.items() if not encoding.special_tokens_mask[first]}
        return list(kept.values()), Tokens(tuple(encoding.ids), tuple(encoding.type_ids), tuple(kept))

    def locate(self, sentence: str, spans: Spans) -> Tokens | None:
        """A sequence that reads the first piece of each span; None if the model cannot read them all."""
        encoding = self.tokenizer.encode(sentence)
        places = tuple(place for span in spans if (place := first_piece(encoding, span)) is not None)
        readable = len(places) == len(spans) and len(encoding) <= self.network.max_tokens
        return Tokens(tuple(encoding.ids), tuple(encoding.type_ids), places) if readable else None

    @torch.inference_mode()
    def activations(
        self, sequences: Sequence[Tokens], layers: Sequence[int], advance: Callable[[int], object] = lambda _: None
    ) -> Floats:
        """`[layers, tokens read, width]`: these layers' outputs. `advance` is told of each batch of sequences."""
        counts = np.array([len(sequence.read) for sequence in sequences])
        found = np.empty((len(layers), counts.sum(), self.width), np.float32)
        for batch in by_length(sequences, self.network.hardware.batch_tokens):
            state = self.network.embed([sequences[row] for row in batch])
            rows, per_copy = state.layout.read
            for index in range(max(layers) + 1):
                state = self.network.layer(index, state)
                if index in layers:
                    last = index == self.network.shape[0] - 1
                    read = (state.hidden if last else state.hidden[state.layout.tensor(rows)]).float().cpu().numpy()
                    for to, first, count in zip(
                        starts(counts)[batch], starts(per_copy)[state.copy_of_row], counts[batch], strict=True
                    ):
                        found[layers.index(index), to : to + count] = read[first : first + count]
            advance(len(batch))
        return found

    @torch.inference_mode()
    def sweep(
        self,
        pairs: Sequence[tuple[str, str]],
        edits: Sequence[tuple[int, Edit]],
        between: Callable[[], None] = lambda: None,
    ) -> Floats:
        """Probabilities `[1 + edits, pairs, labels]`: unedited, then under each edit of one layer."""
        sequences = encode_pairs(self.tokenizer, pairs, self.network.max_tokens)
        found = np.empty((1 + len(edits), len(pairs), self.network.parts.config.num_labels), np.float32)
        for batch in by_length(sequences, self.network.hardware.batch_tokens):
            for number, probabilities in self._sweep([sequences[row] for row in batch], edits, between).items():
                found[number, batch] = probabilities
        return found

    def _sweep(
        self, sequences: Sequence[Tokens], edits: Sequence[tuple[int, Edit]], between: Callable[[], None]
    ) -> Mapping[int, Floats]:
        """One unedited pass, from which each edit branches off. Small branches travel together, to fill a batch."""
        network, depth = self.network, self.network.shape[0]
        plain = network.embed(sequences)
        copies, found = len(plain.layout.lengths), {}
        together = max(network.hardware.batch_tokens // len(plain.hidden), 1)
        waiting: dict[int, Tensor] = {}

        def carry(first: int, last: int) -> None:
            layout = plain.layout.take(np.tile(np.arange(copies), len(waiting)))
            state = State(torch.cat(list(waiting.values())), layout, np.arange(len(layout.lengths)))
            for index in range(first, last):
                between()
                state = network.layer(index, state)
            waiting.update(zip(waiting, state.hidden.chunk(len(waiting)), strict=True))

        def finish(first: int) -> None:
            if waiting:
                carry(first, depth)
                found.update({number: probabilities(hidden) for number, hidden in waiting.items()})
                waiting.clear()

        def probabilities(hidden: Tensor) -> Floats:
            return (
                network.classify(State(hidden, plain.layout, plain.copy_of_row))
                .softmax(1)
                .cpu()
                .numpy()[plain.copy_of_row]
            )

        unchanged = []
        for index in range(depth):
            between()
            plain = network.layer(index, plain)
            if waiting:
                carry(index, index + 1)
            for number, (layer, edit) in enumerate(edits, start=1):
                if layer == index and not len(edit.read):
                    # A matrix product may round differently in another batch, and no edit must mean no change.
                    unchanged.append(number)
                elif layer == index:
                    waiting[number] = _edited(plain.hidden, edit)
                    if len(waiting) == together:
                        finish(index + 1)
        finish(depth)
        return found | dict.fromkeys([0, *unchanged], probabilities(plain.hidden))


def _edited(hidden: Tensor, edit: Edit) -> Tensor:
    centre, read, write = (
        torch.tensor(each, dtype=torch.float32, device=hidden.device) for each in (edit.centre, edit.read, edit.write)
    )
    x = hidden.float()
    return torch.addmm(x, x @ read.T - centre @ read.T, write, alpha=-1).to(hidden.dtype)
