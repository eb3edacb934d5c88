"""The likelihood judge: the untouched model's (pseudo-)log-probability of the good sentence less the bad one's."""

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Ints
from ..data.task import Item
from ..errors import HeadscopeError
from . import linear
from .checkpoints import Checkpoint
from .hardware import Hardware
from .judge import Judge
from .loading import load_language_model, load_tokenizer
from .network import Network, State
from .packing import Tokens, spans
from .tokenizing import check_length, word_numbers, words_of

CACHED_LOGITS = 1 << 18


class Likelihood(Judge):
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        self.network = Network(load_language_model(checkpoint), hardware)
        self.tokenizer, specials = load_tokenizer(checkpoint)
        self.vocabulary = _Vocabulary(self.network.parts.model.get_output_embeddings(), hardware)
        special = specials.get("bos", specials.get("eos")) if self.network.parts.causal else specials.get("mask")
        if special is None:
            raise HeadscopeError(f"The tokenizer of {checkpoint.name} has no start or mask token, which scoring needs.")
        self.special = special

    def encode(self, item: Item) -> list[Tokens]:
        if self.network.parts.causal:
            return self._forked(self._started(item.good), self._started(item.bad))
        return self._masked(item.good, 1) + self._masked(item.bad, -1)

    def _started(self, sentence: str) -> list[int]:
        """The start token lets the first word be scored."""
        ids = [self.special, *self.tokenizer.encode(sentence, add_special_tokens=False).ids]
        check_length(sentence, len(ids), self.network.parts.max_tokens)
        return ids

    @staticmethod
    def _forked(good: list[int], bad: list[int]) -> list[Tokens]:
        """Both sentences as one sequence. Their common start is computed once, and cancels, so it is not scored."""
        most = max(min(len(good), len(bad)) - 1, 1)
        shared = next((place for place in range(most) if good[place] != bad[place]), most)
        # A sentence's last token is predicted, and predicts nothing.
        first, second = good[shared:-1], bad[shared:-1]
        ids, aside = (*good[:shared], *first, *second), (shared, shared + len(first))
        places = [shared - 1, *range(*aside)], [shared - 1, *range(aside[1], len(ids))]
        scored = [
            (place, (token, sign))
            for sentence, sign, own in zip((good, bad), (1, -1), places, strict=True)
            for place, token in zip(own, sentence[shared:], strict=False)
        ]
        read, targets = tuple(place for place, _ in scored), tuple(target for _, target in scored)
        return [Tokens(ids, (0,) * len(ids), read, targets, aside)] if scored else []

    def _masked(self, sentence: str, sign: int) -> list[Tokens]:
        """A copy for each token, with it and the rest of its word masked, or later pieces would give it away."""
        encoding = self.tokenizer.encode(sentence)
        check_length(sentence, len(encoding), self.network.parts.max_tokens)
        ids, words, segments = encoding.ids, word_numbers(encoding, sentence), tuple(encoding.type_ids)
        return [
            Tokens(
                tuple(self.special if at >= place and words[at] == word else each for at, each in enumerate(ids)),
                segments,
                (place,),
                ((ids[place], sign),),
            )
            for place, word in enumerate(words)
            if word is not None
        ]

    def score(self, state: State) -> Tensor:
        layout, counts = state.layout, state.layout.read[1]
        tokens, signs = layout.tensor(np.array([each for copy in layout.sequences for each in copy.targets]).T)
        scores: Tensor = signs * self.vocabulary.log_probabilities(
            self.network.parts.features(state.hidden.float()), tokens
        )
        # Summed by rows of a table, which adds in a fixed order on every device.
        cells = layout.tensor(spans(np.arange(len(counts)) * counts.max(), counts))
        return scores.new_zeros(len(counts) * counts.max()).index_copy(0, cells, scores).view(len(counts), -1).sum(1)

    def reading(self, item: Item) -> tuple[Tokens, list[str], Ints]:
        causal = self.network.parts.causal
        encoding = self.tokenizer.encode(item.good, add_special_tokens=not causal)
        check_length(item.good, len(encoding) + causal, self.network.parts.max_tokens)
        ids, (words, word_of_token) = encoding.ids, words_of(encoding, [item.good])
        if causal:
            ids, words, word_of_token = [self.special, *ids], ["(start)", *words], np.r_[0, word_of_token + 1]
        return Tokens(tuple(ids), (0,) * len(ids)), words, word_of_token


class _Vocabulary:
    """The output embeddings. Logits are made a few rows at a time, and never kept for a backward pass."""

    def __init__(self, embeddings: nn.Linear, hardware: Hardware) -> None:
        self.weight, self.dtype, self.rows = embeddings.weight, hardware.dtype, hardware.batch_tokens // 8
        self.bias = self.weight.new_zeros(len(self.weight)) if embeddings.bias is None else embeddings.bias
        # A softmax ignores what all logits share. GPT-2's share about -100, where half precision has steps of 0.5.
        self.centre = self.weight.mean(0)
        self.whole = linear.packed(linear.frozen((self.weight - self.centre).to(self.dtype)), hardware.device)
        self.biased = embeddings.bias is not None
        # A product wants many rows. A softmax on a CPU wants no more than stay in its cache.
        self.softmax_rows = max(CACHED_LOGITS // len(self.weight), 2) if hardware.device == "cpu" else self.rows

    def log_probabilities(self, features: Tensor, tokens: Tensor) -> Tensor:
        chunks = zip(features.split(self.rows), tokens.split(self.rows), strict=True)
        return torch.cat([self._chunk(*chunk) for chunk in chunks])

    def _chunk(self, features: Tensor, tokens: Tensor) -> Tensor:
        fixed, own = features.detach(), self.weight[tokens] - self.centre
        rough = self.whole(fixed.to(self.dtype))
        # The logit that matters most is worth full precision.
        exact, parts = (fixed * own).sum(1) + self.bias[tokens], []
        for rows, token, logit in zip(
            *(each.split(self.softmax_rows) for each in (rough, tokens[:, None], exact[:, None])), strict=True
        ):
            logits = rows + self.bias if self.biased else rows.float()
            every = torch.log_softmax(logits.scatter_(1, token, logit), dim=1)
            parts.append(every.gather(1, token)[:, 0])
            if features.requires_grad:
                rows.copy_(every.exp_())
        result = torch.cat(parts)
        if features.requires_grad:
            # `rough` now holds probabilities. The slope is the token's embedding less the expected one, and this
            # term is zero and has that slope.
            result = result + ((features - fixed) * (own - linear.back(self.whole, rough))).sum(1)
        return result
