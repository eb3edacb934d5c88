"""The studies that come with Headscope, as readers know them. `making.bundled` says how each is made."""

from collections.abc import Iterable

UNTOUCHED, FINE_TUNED, PAPER = "Untouched models", "Fine-tuned on BLiMP", "The paper's experiment"
TITLES = {
    "gpt2": (UNTOUCHED, "GPT-2"),
    "bert-mlm": (UNTOUCHED, "BERT"),
    "mbert": (UNTOUCHED, "Multilingual BERT"),
    "bert": (FINE_TUNED, "BERT"),
    "bert-seed2": (FINE_TUNED, "BERT, trained again"),
    "roberta": (FINE_TUNED, "RoBERTa"),
    "bert-paper": (PAPER, "BERT"),
    "bert-paper-seed2": (PAPER, "BERT, trained again"),
    "roberta-paper": (PAPER, "RoBERTa"),
    "subjecthood": (PAPER, "Subjecthood in RoBERTa"),
}
"""Each study's group, and its title within the group."""
FIRST, PAPERS_BERT, PAPERS_ROBERTA, SUBJECTHOOD = "gpt2", "bert-paper", "roberta-paper", "subjecthood"
LESSON = FIRST
LESSON_PARADIGMS = ("anaphor_gender_agreement", "determiner_noun_agreement_1", "npi_present_1", "wh_island")


def in_order(names: Iterable[str]) -> list[str]:
    places = {name: place for place, name in enumerate(TITLES)}
    return sorted(names, key=lambda name: places.get(name, len(places)))
