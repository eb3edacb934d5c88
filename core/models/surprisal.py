"""How probable a language model finds each token of some sentences."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from ..data.task import Term
from .gates import Gates
from .judges.likelihood import Likelihood
from .packing import by_length
from .sequences import as_masked, as_tree, masked_copy
from .tokenizing import letters


@dataclass(frozen=True)
class TokenScore:
    start: int
    end: int
    """Its characters in the sentence, without the space before it. Pieces of one character all have that character,
    and a token that is only a space has the first character of the next word."""
    log_probability: float
    """In nats."""

    @property
    def bits(self) -> float:
        """The surprisal."""
        return -self.log_probability / math.log(2)


def token_scores(
    judge: Likelihood, sentences: Sequence[str], gates: Gates | None = None, between: Callable[[], None] = lambda: None
) -> list[list[TokenScore]]:
    """For each sentence, its tokens in order. Give sentences that begin alike together, such as an item's conditions.

    A causal model reads them as one tree after its start token, so a common beginning is computed once and has the
    same scores in all. A masked model has each token masked in turn, with the rest of its word (pseudo-log-likelihood).
    `gates` has one row, as from `gates_for`. `between` is called at each layer, and may raise to abandon the work.
    """
    network, mask = judge.network, judge.special
    terms = [judge.tokenised(Term(sentence, 1)) for sentence in sentences]
    sequences = as_tree(terms) if judge.causal else as_masked(terms, mask)
    known: dict[Hashable, float] = {}
    for rows in by_length(sequences, network.hardware.batch_tokens):
        batch = [sequences[row] for row in rows]
        found = network.log_probabilities(batch, gates and gates.repeated(len(batch)), between)
        for sequence, scores in zip(batch, found, strict=True):
            gaps = [(sequence.ids, at, each.token) for at, each in zip(sequence.read, sequence.targets, strict=True)]
            known.update(zip(sequence.scored_paths() if judge.causal else gaps, scores.tolist(), strict=True))

    scored = []
    for sentence, term in zip(sentences, terms, strict=True):
        encoding = judge.tokenizer.encode(sentence, add_special_tokens=not judge.causal)
        spans = [span for span in letters(encoding, sentence) if span]
        keys = [
            term.ids[: at + 1] if judge.causal else (masked_copy(term, at, mask), at, term.ids[at])
            for at in term.places
        ]
        scored.append([TokenScore(*span, known[key]) for span, key in zip(spans, keys, strict=True)])
    return scored
