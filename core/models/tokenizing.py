"""From sentences to tokens, and back to the words that were typed."""

import re
from collections.abc import Sequence

import numpy as np
from tokenizers import Encoding, Tokenizer

from ..arrays import Floats, Ints
from ..data.task import Span
from ..errors import HeadscopeError
from .packing import Tokens

_UNSPACED = re.compile("[\\u0e00-\\u109f\\u1780-\\u17ff\\u3000-\\u30ff\\u3400-\\u9fff]")
"""Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese."""


def check_length(text: str, tokens: int, max_tokens: int) -> None:
    if tokens > max_tokens:
        raise HeadscopeError(
            f"The text that begins “{text[:40]}…” has {tokens} tokens, and this model reads at most {max_tokens}.",
            "Shorten it.",
        )


def encode_pairs(tokenizer: Tokenizer, pairs: Sequence[tuple[str, str]], max_tokens: int) -> list[Tokens]:
    sequences = []
    for pair in pairs:
        encoding = tokenizer.encode(*pair)
        check_length(pair[0], len(encoding), max_tokens)
        sequences.append(Tokens(tuple(encoding.ids), tuple(encoding.type_ids)))
    return sequences


def word_numbers(encoding: Encoding, *texts: str) -> list[int | None]:
    """The word that each token is in; None for special ones.

    Tokenizers go by spaces. In a script with none a whole sentence would be one word, so there each token is.
    """
    numbers: list[int | None] = []
    count, last_word, last_start, last_unspaced = 0, None, 0, False
    for side, word, (start, end) in zip(encoding.sequence_ids, encoding.word_ids, encoding.offsets, strict=True):
        unspaced = side is not None and bool(_UNSPACED.search(texts[side][start:end]))
        count += (side, word) != last_word or ((unspaced or last_unspaced) and start > last_start)
        numbers.append(None if side is None else count)
        last_word, last_start, last_unspaced = (side, word), start, unspaced
    return numbers


def words_of(encoding: Encoding, texts: Sequence[str]) -> tuple[list[str], Ints]:
    """Words as the user typed them, found by character offsets, and the word that each token is in."""
    words: list[str] = []
    word_of_token = []
    previous, start = None, 0
    for token, side, word, (first, last) in zip(
        encoding.tokens, encoding.sequence_ids, word_numbers(encoding, *texts), encoding.offsets, strict=True
    ):
        if side is None or (side, word) != previous:
            words.append(token)
            previous, start = (side, word), first
        if side is not None:
            words[-1] = texts[side][start:last].strip()
        word_of_token.append(len(words) - 1)
    return words, np.array(word_of_token)


def first_piece(encoding: Encoding, span: tuple[int, int]) -> int | None:
    """The first token that covers any of these characters."""
    pieces = enumerate(zip(encoding.offsets, encoding.special_tokens_mask, strict=True))
    return next((place for place, ((a, b), added) in pieces if not added and b > max(a, span[0]) and a < span[1]), None)


def letters(encoding: Encoding, sentence: str) -> list[Span | None]:
    """Each token's characters, without a byte-level token's leading space; None for a special token.

    A token that is only a space has the first character of the next word, or none at the end of the sentence.
    """
    found: list[Span | None] = []
    for side, (start, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True):
        first = len(sentence) - len(sentence[start:].lstrip())
        found.append(None if side is None else (first, min(max(end, first + 1), len(sentence))))
    return found


def tokens_in(encoding: Encoding, sentence: str, region: Span) -> list[int]:
    """The tokens that begin in a region."""
    spans = enumerate(letters(encoding, sentence))
    return [place for place, span in spans if span and region[0] <= span[0] < region[1]]


def by_word(weights: Floats, shares: Floats) -> Floats:
    """From `[..., tokens, tokens]` to `[..., words, words]`, given each word's share of each token.

    A word receives the sum of the attention that its tokens receive, and gives the mean of what they give.
    """
    pieces = (shares > 0).astype(np.float32)
    return np.asarray(pieces / np.maximum(pieces.sum(1, keepdims=True), 1) @ weights @ shares.T)
