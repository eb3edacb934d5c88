"""The judges, which give an item its margin. What is listed here can be read with no torch."""

from dataclasses import dataclass

from ...errors import unknown


@dataclass(frozen=True)
class JudgeKind:
    place: str
    """The `Judge` subclass, as `module:Class`. It is imported when a model is loaded."""
    title: str
    """For menus."""
    by: str
    """For captions, after the model's name."""
    method: str
    """For a methods paragraph: what an item's margin was."""
    trained: bool = False
    """Whether it needs an adapter. Such a judge reads pairs, in two orders, and is no language model."""
    reads_both_ways: bool = False
    """Whether it needs a masked model."""


JUDGES = {
    "classifier": JudgeKind(
        f"{__name__}.classifier:Classifier",
        "Train a classifier, as the paper does",
        "by a fine-tuned classifier",
        "A pair's margin was the classifier's logit for the grammatical sentence less that for the ungrammatical one.",
        trained=True,
        reads_both_ways=True,
    ),
    "likelihood": JudgeKind(
        f"{__name__}.likelihood:Likelihood",
        "Likelihood of the whole sentence",
        "by likelihood",
        "A pair's margin was the untouched model's log-probability of the grammatical sentence less that of the "
        "ungrammatical one (for a masked model, the pseudo-log-likelihood, with the rest of each word masked too).",
    ),
    "cloze": JudgeKind(
        f"{__name__}.cloze:Cloze",
        "Cloze: fill in the words that differ",
        "by cloze",
        "A pair's margin was the untouched model's pseudo-log-likelihood of the words in which the grammatical "
        "sentence differs, less that of their ungrammatical counterparts. Each piece of a word was masked in turn, "
        "together with the rest of that word.",
        reads_both_ways=True,
    ),
}


def judge_kind(name: str) -> JudgeKind:
    if name not in JUDGES:
        raise unknown("judge", name, JUDGES)
    return JUDGES[name]
