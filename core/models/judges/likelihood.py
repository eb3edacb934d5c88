"""The likelihood judge: the untouched model's (pseudo-)log-probability of each sentence, or of its region."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...arrays import Ints
from ...data.task import Item, Term
from ..check import Source, checked
from ..checkpoints import Checkpoint
from ..hardware import Hardware
from ..loading import load_language_model, load_language_tokenizer
from ..network import State
from ..packing import Tokens, spans
from ..sequences import Scored, as_gapped, as_masked, as_tree
from ..tokenizing import check_length, tokens_in, word_numbers, words_of
from .base import Judge

GAP_PERIOD = 6
"""A masked model's fluency is measured with one word in so many masked at a time."""


class Likelihood(Judge):
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware, adapter: Path | None = None) -> None:
        self.tokenizer, specials = load_language_tokenizer(checkpoint)
        source = Source(checkpoint, self.tokenizer, specials, partial(load_language_model, checkpoint), "language")
        self.network, _ = checked(source, hardware)
        self.causal = self.network.causal
        self.special = specials["bos" if self.causal else "mask"]
        """The start token of a causal model, or the mask token of a masked one."""

    def encode(self, item: Item) -> list[Tokens]:
        terms = self.scored(item)
        return as_tree(terms) if self.causal else as_masked(terms, self.special)

    def encode_text(self, sentence: str) -> list[Tokens]:
        """Sequences whose scores add up to the log-probability of ordinary text. Each token is a target once."""
        text = self.tokenised(Term(sentence, 1))
        return as_tree([text]) if self.causal else as_gapped(text, self.special, GAP_PERIOD)

    def scored(self, item: Item) -> list[Scored]:
        return [self.tokenised(term) for term in item.terms]

    def tokenised(self, term: Term) -> Scored:
        encoding = self.tokenizer.encode(term.sentence, add_special_tokens=not self.causal)
        ids, words = encoding.ids, word_numbers(encoding, term.sentence)
        places = [place for place, word in enumerate(words) if word is not None]
        if term.region is not None:
            places = tokens_in(encoding, term.sentence, term.region)
        if self.causal:  # The start token lets the first word be scored.
            ids, words, places = [self.special, *ids], [None, *words], [place + 1 for place in places]
        check_length(term.sentence, len(ids), self.network.max_tokens)
        return Scored(tuple(ids), words, places, term.weight)

    def score(self, state: State) -> Tensor:
        layout, counts = state.layout, state.layout.read[1]
        scores = self.target_scores(state)
        # Summed by rows of a table, which adds in a fixed order on every device.
        cells = layout.tensor(spans(np.arange(len(counts)) * counts.max(), counts))
        return scores.new_zeros(len(counts) * counts.max()).index_copy(0, cells, scores).view(len(counts), -1).sum(1)

    def target_scores(self, state: State) -> Tensor:
        """Each target's weighted log-probability, copy after copy. One that is not normalised may have its logit."""
        layout = state.layout
        tokens, weights, normalised = np.array([*copy.targets for copy in layout.sequences]).T
        features, targets = self.network.features(state), layout.tensor(tokens.astype(int))
        scores = self.network.vocabulary.scores(features, targets, normalised.astype(bool))
        return scores * torch.tensor(weights, dtype=torch.float32, device=scores.device)

    def reading(self, item: Item) -> tuple[Tokens, list[str], Ints]:
        sentence = item.sentences[0]
        ids = self.tokenised(Term(sentence, 1)).ids
        words, word_of_token = words_of(self.tokenizer.encode(sentence, add_special_tokens=not self.causal), [sentence])
        if self.causal:
            words, word_of_token = ["(start)", *words], np.r_[0, word_of_token + 1]
        return Tokens(ids, (0,) * len(ids)), words, word_of_token
