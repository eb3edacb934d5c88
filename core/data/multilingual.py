"""The sentences of the suite `multilingual`: CLAMS in five languages, and controls that are not about agreement."""

import csv
import io
import json

from ..seeds import digest, fixed_order
from . import catalogue, download

MOST_PAIRS = 1000
"""Of a CLAMS file. They have from 140 to 16,800, which are combinations of the same few words."""
_SHARING = ("obj_rel_across_anim", "obj_rel_within_anim")
"""These two have the same grammatical sentences, and spoil a different verb in them."""
BLIMP_CONTROLS = (
    "existential_there_quantifiers_1",
    "irregular_past_participle_verbs",
    "npi_present_1",
    "wh_vs_that_no_gap",
)


def phenomena() -> dict[str, str]:
    return (
        dict.fromkeys(catalogue.CLAMS, "subject_verb_agreement")
        | {name: catalogue.paradigms()[name] for name in BLIMP_CONTROLS}
        | {name: entry["phenomenon"] for name, entry in catalogue.rublimp().items()}
    )


def language(paradigm: str) -> str:
    if paradigm in catalogue.CLAMS:
        return catalogue.LANGUAGES[catalogue.CLAMS[paradigm][0]]
    return "English" if paradigm in BLIMP_CONTROLS else "Russian"


def construction(paradigm: str) -> str:
    return catalogue.CLAMS[paradigm][1] if paradigm in catalogue.CLAMS else paradigm


def file(paradigm: str) -> str:
    if paradigm in catalogue.CLAMS:
        return "other_suites/clams/{}_evalset/{}.txt".format(*catalogue.CLAMS[paradigm])
    return blimp_file(paradigm) if paradigm in BLIMP_CONTROLS else f"other_suites/rublimp/{paradigm}.csv"


def blimp_file(paradigm: str) -> str:
    return f"blimp/{paradigm}.jsonl"


def blimp_pairs(paradigm: str) -> list[tuple[str, str]]:
    lines = download.read(blimp_file(paradigm)).splitlines()
    return [(row["sentence_good"], row["sentence_bad"]) for row in map(json.loads, lines)]


def pairs(paradigm: str) -> list[tuple[str, str]]:
    """No sentence is in two pairs, so none can be on both sides of a split."""
    if paradigm in BLIMP_CONTROLS:
        return _distinct(blimp_pairs(paradigm))
    text = download.read(file(paradigm)).decode()
    if paradigm in catalogue.CLAMS:
        return _clams(paradigm, text)
    return _distinct([(row["source_sentence"], row["target_sentence"]) for row in csv.DictReader(io.StringIO(text))])


def _clams(paradigm: str, text: str) -> list[tuple[str, str]]:
    # The hash has shown that this is the published file, in which true and false lines take turns.
    sentences = [line.split("\t")[1].strip() for line in text.splitlines()]
    sentences = [f"{each[0].upper()}{each[1:]}." for each in sentences]
    found = _distinct(list(zip(sentences[::2], sentences[1::2], strict=True)))
    if (name := construction(paradigm)) in _SHARING:
        # Each takes its own half, or shared sentences would make their maps look alike.
        found = [pair for pair in found if int(digest(pair[0]), 16) % 2 == _SHARING.index(name)]
    return [found[row] for row in sorted(fixed_order(len(found), "sample", paradigm)[:MOST_PAIRS])]


def _distinct(found: list[tuple[str, str]]) -> list[tuple[str, str]]:
    seen: set[str] = set()
    kept = []
    for good, bad in found:
        if good != bad and seen.isdisjoint((good, bad)):
            seen.update((good, bad))
            kept.append((good, bad))
    return kept
