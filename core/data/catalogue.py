"""Readable names and descriptions of the paradigms and phenomena of published suites."""

import json
import re
from functools import cache
from pathlib import Path

_ZORRO = {
    "agreement_determiner_noun": "across_1_adjective between_neighbors",
    "agreement_subject_verb": "across_prepositional_phrase across_relative_clause in_question_with_aux "
    "in_simple_question",
    "anaphor_agreement": "pronoun_gender",
    "argument_structure": "dropped_argument swapped_arguments transitive",
    "binding": "principle_a",
    "case": "subjective_pronoun",
    "ellipsis": "n_bar",
    "filler-gap": "wh_question_object wh_question_subject",
    "irregular": "verb",
    "island-effects": "adjunct_island coordinate_structure_constraint",
    "local_attractor": "in_question_with_aux",
    "npi_licensing": "matrix_question only_npi_licensor",
    "quantifiers": "existential_there superlative",
}
ZORRO = {f"{phenomenon}-{name}": phenomenon for phenomenon, names in _ZORRO.items() for name in names.split()}
"""Zorro's files are known by name. They have no marks, and put the ungrammatical sentence first."""
LANGUAGES = {"en": "English", "fr": "French", "de": "German", "he": "Hebrew", "ru": "Russian"}
_CLAMS = "simple_agrmt vp_coord long_vp_coord prep_anim subj_rel obj_rel_across_anim obj_rel_within_anim"
CLAMS = {f"{language}_{name}": (language, name) for language in LANGUAGES for name in _CLAMS.split()}
"""The language and the construction of each of CLAMS's files."""


@cache
def _entries() -> dict[str, dict[str, dict[str, str]]]:
    return dict(json.loads(Path(__file__).with_name("catalogue.json").read_text(encoding="utf-8")))


@cache
def paradigms() -> dict[str, str]:
    """Each BLiMP paradigm's phenomenon, in the order of the phenomena."""
    return {name: entry["phenomenon"] for name, entry in _entries()["paradigms"].items()}


def phenomena() -> list[str]:
    return list(_entries()["phenomena"])


def rublimp() -> dict[str, dict[str, str]]:
    """The few of RuBLiMP's paradigms that the suite `multilingual` has."""
    return _entries()["rublimp"]


def _entry(identifier: str) -> dict[str, str]:
    if identifier in CLAMS:
        language, construction = CLAMS[identifier]
        entry = _entry(construction)
        return entry | {"name": f"{entry['name']} ({LANGUAGES[language]})", "phenomenon": "subject_verb_agreement"}
    return next((section[identifier] for section in _entries().values() if identifier in section), {})


def title(identifier: str) -> str:
    """What a linguist calls a paradigm or a phenomenon."""
    return _entry(identifier).get("name", identifier)


def description(identifier: str) -> str:
    return _entry(identifier).get("description", "")


def search_words(identifier: str) -> str:
    """The words that should find a paradigm or a phenomenon, in lower case and with no punctuation.

    They are its name, identifier, other names and description. A paradigm is also found by its phenomenon's names.
    """
    entry = _entry(identifier)
    phenomenon = _entry(entry.get("phenomenon", ""))
    names = [each.get(key, "") for each in (entry, phenomenon) for key in ("name", "other_names")]
    return _plain(" ".join([identifier, *names, description(identifier)]))


def is_found_by(identifier: str, query: str) -> bool:
    """Whether each word of the query begins one of the topic's words, so that half a word finds it too."""
    words = f" {search_words(identifier)}"
    return all(f" {word}" in words for word in _plain(query).split())


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()
