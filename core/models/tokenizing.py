"""From sentences to tokens, and back to the words that were typed."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Encoding, Tokenizer

from ..arrays import Ints
from ..errors import HeadscopeError
from .packing import Tokens


def check_length(text: str, tokens: int, max_tokens: int) -> None:
    if tokens > max_tokens:
        raise HeadscopeError(
            f"The text that begins “{text[:40]}…” has {tokens} tokens, and this model reads at most {max_tokens}. "
            "Shorten it."
        )


def encode_pairs(tokenizer: Tokenizer, pairs: Sequence[tuple[str, str]], max_tokens: int) -> list[Tokens]:
    sequences = []
    for pair in pairs:
        encoding = tokenizer.encode(*pair)
        check_length(pair[0], len(encoding), max_tokens)
        sequences.append(Tokens(tuple(encoding.ids), tuple(encoding.type_ids)))
    return sequences


def words_of(encoding: Encoding, texts: Sequence[str]) -> tuple[list[str], Ints]:
    """Words as the user typed them, found by character offsets, and the word that each token is in."""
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
            words[-1] = texts[side][start:last].strip()
        word_of_token.append(len(words) - 1)
    return words, np.array(word_of_token)


def first_piece(encoding: Encoding, span: tuple[int, int]) -> int | None:
    """The first token that covers any of these characters."""
    pieces = enumerate(zip(encoding.offsets, encoding.special_tokens_mask, strict=True))
    return next((place for place, ((a, b), added) in pieces if not added and b > max(a, span[0]) and a < span[1]), None)
