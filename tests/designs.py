"""Model-written designs and suites of several languages, for tiny models."""

import itertools

import pandas as pd

from headscope import core

CONTRAST = "filler=+,gap=-"
NOUNS = ["cat", "dog", "girl", "boy", "man", "woman"]


def two_by_two(path, items=12, paradigms=("wh",)):
    rows = [
        (name, number, filler, gap, f"{opening} {word} the {noun} {verb} {thing}[at home] today.")
        for name, opening in zip(paradigms, ("I know", "We saw", "They said"), strict=False)
        for number, (noun, verb) in enumerate(itertools.product(NOUNS, ["found", "likes", "saw", "helped"]), start=1)
        for filler, word in (("+", "what"), ("-", "that"))
        for gap, thing in (("+", ""), ("-", "a book "))
        if number <= items
    ]
    pd.DataFrame(rows, columns=["paradigm", "item", "filler", "gap", "sentence"]).to_csv(path, index=False)
    return path


def read_two_by_two(path, items=12, paradigms=("wh",)):
    return core.read_suite(two_by_two(path, items, paradigms), contrast=CONTRAST)


def in_favour(path, model):
    """Turn round the pairs that the model gets wrong, since a lesion needs something to remove."""
    table = pd.read_csv(path)
    wrong = ~core.score(path, model)["holds"].to_numpy()
    table.loc[wrong, ["good", "bad"]] = table.loc[wrong, ["bad", "good"]].to_numpy()
    table.to_csv(path, index=False)
    return path


def two_languages(path, other=("Other", "this", "my")):
    """Two constructions of agreement in two made-up languages, and a control in each."""
    kinds = [("near", "agreement", "is", "are"), ("far", "agreement", "has", "have"), ("npi", "npi", "often", "ever")]
    rows = []
    for language, first, second in (("English", "the", "a"), other):
        for name, phenomenon, good, bad in kinds:
            paradigm = f"{name} {language}"
            construction = name if phenomenon == "agreement" else paradigm
            for noun, verb in itertools.product(NOUNS, ["found", "likes"]):
                pair = [f"{first} {noun} {verb} {second} friend {word} here." for word in (good, bad)]
                rows.append((paradigm, phenomenon, language, construction, *pair))
    columns = ["paradigm", "phenomenon", "language", "construction", "good", "bad"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    return path
