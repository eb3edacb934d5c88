"""Every head's attention from word to word, where the caller says what the words are."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..arrays import Floats
from ..data.task import Span
from .gates import Gates
from .judges.base import Judge
from .packing import Tokens, batches, by_length
from .tokenizing import by_word, check_length, letters

_TOKENS_AT_ONCE = 512
"""Few, since all layers' attention weights are held for each."""


def word_attention(
    judge: Judge,
    sentences: Sequence[tuple[str, Sequence[Span]]],
    gates: Gates | None = None,
    between: Callable[[], None] = lambda: None,
) -> Iterator[Floats]:
    """For each sentence with its words' character spans, in order: `[layers, heads, from word, to word]`.

    A word receives the sum of what its tokens receive, and gives the mean of what they give. A token that reaches
    across words is divided among them by its characters. What goes to special tokens, or to text outside the spans,
    is left out, so a row adds up to one or less. A word that the tokenizer drops has zeros. `gates` has one row, as
    from `gates_for`. `between` is called before each batch, and may raise to abandon the work.
    """
    read = [_read(judge, text, words) for text, words in sentences]
    for group in batches(np.array([len(sequence.ids) for sequence, _ in read]), 4 * _TOKENS_AT_ONCE):
        found: dict[int, Floats] = {}
        for batch in by_length([read[row][0] for row in group], _TOKENS_AT_ONCE):
            between()
            rows = group[batch].tolist()
            for row, weights in zip(rows, judge.network.attention([read[row][0] for row in rows], gates), strict=True):
                found[row] = by_word(weights, read[row][1])
        yield from (found[row] for row in sorted(found))


def _read(judge: Judge, text: str, words: Sequence[Span]) -> tuple[Tokens, Floats]:
    """The sequence, and `[words, tokens]`: each word's share of each token."""
    network = judge.network
    encoding = judge.tokenizer.encode(text, add_special_tokens=not network.causal)
    ids, spans = encoding.ids, [span or (0, 0) for span in letters(encoding, text)]
    if network.causal:
        ids, spans = [network.specials["bos"], *ids], [(0, 0), *spans]
    check_length(text, len(ids), network.max_tokens)
    (word_starts, word_ends), (starts, ends) = np.array(words, int).reshape(-1, 2).T, np.array(spans).T
    overlap = np.maximum(np.minimum.outer(word_ends, ends) - np.maximum.outer(word_starts, starts), 0)
    return Tokens(tuple(ids), (0,) * len(ids)), (overlap / np.maximum(overlap.sum(0), 1)).astype(np.float32)
