"""Whether a model can read the user's sentences, and tell them apart. This is asked before hours of work meet them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
lazy from tokenizers import Tokenizer

from ..data.suites import OwnSuite, Suite
from ..data.task import Item
from ..errors import Cure, HeadscopeError
from ..models.checkpoints import Checkpoint
from ..models.judges import judge_kind
from .scripts import unknown_scripts
lazy from ..models.loading import load_tokenizer, sentence_lengths
lazy from ..models.tokenizing import tokens_in

MOST_LISTED = 20
SAMPLED = 20
"""Items of each paradigm, to see which scripts it is written in."""
CASED_MODEL = "google-bert/bert-base-multilingual-cased"
type Items = Mapping[str, Sequence[Item]]
"""By paradigm."""


def check_readable(checkpoint: Checkpoint, judge: str, suite: Suite, paradigms: Sequence[str] = ()) -> list[str]:
    """Refuse what a study could learn nothing from. Returns warnings about the rest."""
    if trained := judge_kind(judge).trained:
        suite.require_pairs(paradigms)
    items = {name: suite.paradigm(name).listed for name in _to_check(suite, paradigms)}
    if isinstance(suite, OwnSuite):
        sentences = {name: [item.sentences for item in listed] for name, listed in items.items()}
        _check_lengths(checkpoint, suite, sentences, paired=trained)
    return _check_tokens(checkpoint, items)


def check_scorable(checkpoint: Checkpoint, suite: Suite, paradigms: Sequence[str] = ()) -> list[str]:
    """The same for `score`, which reads every condition of an item, and takes predictions that have no margin."""
    designs = {name: suite.design(name) for name in _to_check(suite, paradigms)}
    if isinstance(suite, OwnSuite):
        sentences = {
            name: [[each.sentence for each in item.conditions] for item in items] for name, items in designs.items()
        }
        _check_lengths(checkpoint, suite, sentences, paired=False)
    compared = {
        name: [item.summed([each]) for item in items for each in item.comparisons if each.kind == "inequality"]
        for name, items in designs.items()
    }
    # Where only `=` is predicted, a tie is a result.
    can_tie = all(compared.values())
    return _check_tokens(checkpoint, {name: items for name, items in compared.items() if items}, stop=can_tie)


def _to_check(suite: Suite, paradigms: Sequence[str]) -> list[str]:
    """The named English suites are known to be readable, and no corpus is downloaded for the sake of a check."""
    if suite.looks_english and not isinstance(suite, OwnSuite):
        return []
    return [name for name in suite.select(paradigms) if suite.at_hand(name)]


def _check_lengths(
    checkpoint: Checkpoint, suite: OwnSuite, sentences: Mapping[str, Sequence[Sequence[str]]], *, paired: bool
) -> None:
    """Refuse, by row, the items with a sentence that the model cannot read whole."""
    by_item = [*items for items in sentences.values()]
    sources = np.concatenate([suite.rows(name)["source"].to_numpy() for name in sentences])
    lengths, room = sentence_lengths(checkpoint, [*own for own in by_item], paired=paired)
    item_of = np.repeat(np.arange(len(by_item)), [len(own) for own in by_item])
    for fault, wrong in ((f"over {room} tokens", lengths > room), ("no tokens", lengths == 0)):
        if len(rows := sources[np.unique(item_of[wrong])]):
            more = f"; and {len(rows) - MOST_LISTED:,} more" if len(rows) > MOST_LISTED else ""
            raise HeadscopeError(
                f"{checkpoint.name} cannot read these items, as a sentence has {fault}: "
                f"{'; '.join(rows[:MOST_LISTED])}{more}.",
                "Change or remove them.",
            )


def _check_tokens(checkpoint: Checkpoint, items: Items, *, stop: bool = True) -> list[str]:
    if not items:
        return []
    tokenizer, _ = load_tokenizer(checkpoint)
    sample = [sentence for listed in items.values() for item in listed[:SAMPLED] for sentence in item.sentences]
    scripts = [f"The tokenizer of {checkpoint.name} {fault}." for fault in unknown_scripts(tokenizer, sample)]
    tied = [name for name, own in items.items() if all(_is_tie(tokenizer, each, checkpoint.causal) for each in own)]
    if stop and len(tied) == len(items):
        raise _all_ties(checkpoint, tokenizer, items[tied[0]][0])
    warnings = [f"{each} The results may say little about grammar. Try a model of that language." for each in scripts]
    if tied:
        names = "; ".join(tied[:MOST_LISTED])
        warnings.append(f"{checkpoint.name} reads the same tokens on both sides of every item of: {names}.")
    return warnings


def _is_tie(tokenizer: Tokenizer, item: Item, causal: bool) -> bool:
    """Whether all that is scored cancels. A causal model scores a token by those before it alone."""
    weights: dict[object, float] = defaultdict(float)
    for term in item.terms:
        encoding = tokenizer.encode(term.sentence, add_special_tokens=False)
        ids = tuple(encoding.ids)
        for place in tokens_in(encoding, term.sentence, term.region or (0, len(term.sentence))):
            weights[ids[: place + 1] if causal else ids, place] += term.weight
    return bool(np.allclose(list(weights.values()), 0))


def _all_ties(checkpoint: Checkpoint, tokenizer: Tokenizer, example: Item) -> HeadscopeError:
    cause = f"Every pair is a tie for {checkpoint.name}, so there is nothing to measure."
    read = [tokenizer.encode(sentence, add_special_tokens=False).ids for sentence in example.sentences]
    if len(read) == 1 or len(set(map(tuple, read))) == len(read):
        return HeadscopeError(
            f"{cause} In “{example.sentences[0][:80]}”, the scored words and those that the model reads them by are "
            "the same in the conditions that are compared.",
            "Put the region at or after the words that differ.",
        )
    one, other = next(two for two in combinations(range(len(read)), 2) if read[two[0]] == read[two[1]])
    first, second = example.sentences[one], example.sentences[other]
    normalizer = tokenizer.normalizer
    if normalizer and normalizer.normalize_str(first) == normalizer.normalize_str(second):
        why = "It is uncased, or drops accents or other marks"
    else:
        why = "It does not know the words or the script in which they differ"
    choose = f"Choose a cased model that knows the language, such as {CASED_MODEL}"
    return HeadscopeError(
        f"{cause} Its tokenizer reads “{first[:80]}” and “{second[:80]}” as the same tokens. {why}.",
        Cure(f"{choose}, with --model.", f"{choose}."),
    )
