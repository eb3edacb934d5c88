"""What a language model writes, with any parts off: a causal one goes on from a prompt, a masked one fills a blank."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from ..checks import check_count
from ..errors import HeadscopeError
from .gates import Gates
from .judges.likelihood import Likelihood
from .packing import Tokens
from .tokenizing import check_length, tokens_in

BLANK = re.compile(r"_{2,}|\[MASK\]|<mask>")
_STAND_IN = "a"
"""A word that is put in the blank, so that the text around it is tokenised as it would be in a sentence."""
_HALF_A_CHARACTER = "\ufffd"


@dataclass(frozen=True)
class Candidate:
    token: int
    text: str
    """As it would be written there, with its leading space. A special token has its own name."""
    probability: float


@dataclass(frozen=True)
class Written:
    """One step of a continuation."""

    text: str
    """What this step adds. It is empty for the end of the text, and where a character takes more than one token."""
    likeliest: tuple[Candidate, ...]
    """In order. The first is the token that was written."""

    @property
    def token(self) -> int:
        return self.likeliest[0].token


def continuation(
    judge: Likelihood,
    prompt: str,
    gates: Gates | None = None,
    *,
    tokens: int = 30,
    candidates: int = 5,
    between: Callable[[], None] = lambda: None,
) -> Iterator[Written]:
    """A causal model's greedy continuation: always the likeliest token, computed when it is asked for.

    The start token goes before the prompt, as in scoring, so the prompt may be empty. Spaces at its end are dropped,
    since a token carries the space before it. Writing stops after so many `tokens`, at the model's end-of-text token,
    or when the model has no more room. `gates` has one row, as from `gates_for`. `between` is called at each layer,
    and may raise to abandon the work.
    """
    if not judge.causal:
        raise HeadscopeError(
            "This model fills in blanks, and does not write from left to right.",
            "Give it a sentence with ___ in place of one word.",
        )
    check_count("The number of tokens to write", tokens)
    check_count("The number of likeliest tokens", candidates)
    ids = [judge.special, *judge.tokenizer.encode(prompt.rstrip(" "), add_special_tokens=False).ids]
    check_length(prompt, len(ids), judge.network.max_tokens)
    tokens = min(tokens, judge.network.max_tokens - len(ids) + 1)
    return _write(judge, ids, judge.network.reader(gates, between), tokens, candidates)


def _write(
    judge: Likelihood, ids: list[int], read: Callable[[list[int]], Tensor], tokens: int, candidates: int
) -> Iterator[Written]:
    unread, shown, ends = list(ids), len(judge.tokenizer.decode(ids)), _end_tokens(judge)
    for _ in range(tokens):
        likeliest = _likeliest(judge, read(unread), ids, candidates)
        unread = [token := likeliest[0].token]
        ids.append(token)
        text = judge.tokenizer.decode(ids).rstrip(_HALF_A_CHARACTER)
        yield Written("" if token in ends else text[shown:], likeliest)
        shown = max(shown, len(text))
        if token in ends:
            return


def _end_tokens(judge: Likelihood) -> set[int]:
    named = getattr(getattr(judge.network.model, "generation_config", None), "eos_token_id", None)
    named = judge.network.specials.get("eos", []) if named is None else named
    return {named} if isinstance(named, int) else set(named)


def fillers(
    judge: Likelihood,
    sentence: str,
    gates: Gates | None = None,
    *,
    candidates: int = 5,
    between: Callable[[], None] = lambda: None,
) -> tuple[Candidate, ...]:
    """The tokens that a masked model finds likeliest in the one blank of a sentence, likeliest first.

    The blank is written `___`, `[MASK]` or `<mask>`, and holds one token. `gates` has one row, as from `gates_for`.
    """
    if judge.causal:
        raise HeadscopeError(
            "This model writes from left to right, and does not fill in blanks.", "Give it the start of a sentence."
        )
    check_count("The number of likeliest tokens", candidates)
    example = "Write ___ in place of one whole word, as in “The keys to the cabinet ___ here.”"
    if len(blanks := list(BLANK.finditer(sentence))) != 1:
        raise HeadscopeError(f"This model needs a sentence with one blank, and this one has {len(blanks)}.", example)
    start, text = blanks[0].start(), BLANK.sub(_STAND_IN, sentence)
    encoding = judge.tokenizer.encode(text)
    places = tokens_in(encoding, text, (start, start + len(_STAND_IN)))
    if not places or text[encoding.offsets[places[0]][0] : encoding.offsets[places[-1]][1]].strip() != _STAND_IN:
        raise HeadscopeError("The blank is joined to a word.", example)
    ids = (*encoding.ids[: places[0]], judge.special, *encoding.ids[places[-1] + 1 :])
    check_length(sentence, len(ids), judge.network.max_tokens)
    with torch.inference_mode():
        state = judge.network.run([Tokens(ids, (0,) * len(ids), (places[0],))], gates, between=between)
        return _likeliest(judge, judge.network.features(state), list(ids[: places[0]]), candidates)


@torch.inference_mode()
def _likeliest(judge: Likelihood, features: Tensor, before: list[int], count: int) -> tuple[Candidate, ...]:
    logits = judge.network.vocabulary.every_logit(features)[0]
    best = logits.topk(min(count, len(logits))).indices
    # Whether a token begins with a space shows only beside the one before it.
    context = judge.tokenizer.decode(before[-1:], skip_special_tokens=False)

    def text(token: int) -> str:
        together: str = judge.tokenizer.decode([*before[-1:], token], skip_special_tokens=False)
        if together.startswith(context):
            return together[len(context) :]
        return str(judge.tokenizer.decode([token], skip_special_tokens=False))

    shares = logits.softmax(0)[best].tolist()
    return tuple(Candidate(token, text(token), share) for token, share in zip(best.tolist(), shares, strict=True))
