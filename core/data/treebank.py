"""Nouns from a CoNLL-U treebank, in the two classes of a concept."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from cachetools import LRUCache, cached

from .. import paths
from ..errors import HeadscopeError
from ..seeds import digest
from . import download
from .text import decode, lines_of

EWT = "ewt"
EWT_FILES = [f"ud/en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test")]
LARGEST_BYTES = 1 << 30
HELD_OUT_SHARE = 0.2
MOST_NOUNS = 4000
FEWEST_NOUNS = 50
"""Of each class."""
_SUFFIXES = (".conllu", ".conllup")
_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_NEEDED = ("ID", "FORM", "UPOS", "HEAD", "DEPREL")
_ID = re.compile(r"([1-9]\d{0,5})(?:-([1-9]\d{0,5}))?|\d+\.\d+")


@dataclass(frozen=True, slots=True)
class Word:
    span: tuple[int, int]
    part_of_speech: str
    features: str
    head: int
    relation: str


@dataclass(frozen=True)
class Sentence:
    text: str
    words: list[Word]


@dataclass(frozen=True)
class Noun:
    sentence: str
    span: tuple[int, int]
    position: int
    """Among the sentence's words, from 0."""
    sentence_length: int
    label: bool
    """Whether it is in the concept's first class."""

    @property
    def held_out(self) -> bool:
        """By the text, so that a sentence and its duplicates are all on one side."""
        return int(digest("held out", self.sentence)[:8], 16) < HELD_OUT_SHARE * 16**8


@dataclass(frozen=True)
class Concept:
    """`subjecthood`, or two values of a morphological feature, as in `Number=Sing,Plur`."""

    name: str

    @classmethod
    def named(cls, name: str) -> Concept:
        name = {"subjecthood": "subjecthood", "number": "Number=Sing,Plur"}.get(name.lower(), name.replace(" ", ""))
        if name != "subjecthood" and not re.fullmatch(r"[\w\[\]]+=(\w+),(?!\1$)\w+", name):
            raise HeadscopeError(
                f"There is no concept called {name!r}. Choose subjecthood, number, "
                "or a feature of the treebank's nouns with two of its values, as in Case=Nom,Acc."
            )
        return cls(name)

    @property
    def classes(self) -> list[str]:
        feature, _, values = self.name.partition("=")
        return [f"{feature}={value}" for value in values.split(",")] if values else ["subject", "object"]

    def label(self, word: Word, sentence: Sentence) -> bool | None:
        if word.part_of_speech not in ("NOUN", "PROPN"):
            return None
        if self.name != "subjecthood":
            first, second = (each.lower() in word.features.lower().split("|") for each in self.classes)
            return first if first != second else None
        verb = sentence.words[word.head - 1]
        if word.relation not in ("nsubj", "obj") or not word.head or verb.part_of_speech != "VERB":
            return None
        # Some treebanks mark a passive only on the verb or its auxiliary.
        passive = "Voice=Pass" in verb.features or any(
            other.head == word.head and other.relation == "aux:pass" for other in sentence.words
        )
        return False if word.relation == "obj" else None if passive else True


@dataclass(frozen=True)
class Treebank:
    name: str
    hash: str
    files: dict[str, bytes]

    def sentences(self) -> Iterator[Sentence]:
        for file, content in self.files.items():
            yield from _sentences(decode(content, file)[0], file)

    def nouns(self, concept: Concept) -> list[Noun]:
        """Each noun that is in either class, once."""
        return list(_nouns(self, concept))


@cached(LRUCache(1), lambda bank, concept: (bank.hash, concept))
def _nouns(bank: Treebank, concept: Concept) -> list[Noun]:
    """Kept, as a study is planned and then made from the same ones."""
    nouns = (
        Noun(sentence.text, word.span, position, len(sentence.words), label)
        for sentence in bank.sentences()
        for position, word in enumerate(sentence.words)
        if (label := concept.label(word, sentence)) is not None
    )
    return list({(noun.sentence, noun.span): noun for noun in nouns}.values())


def balanced(nouns: Sequence[Noun], concept: Concept, seed: int) -> list[Noun]:
    """As many of one class as of the other, both among the nouns to train on and among those held out."""
    counts = Counter((noun.held_out, noun.label) for noun in nouns)
    totals = [counts[False, label] + counts[True, label] for label in (True, False)]
    shares = {True: HELD_OUT_SHARE, False: 1 - HELD_OUT_SHARE}
    room = {held: min(counts[held, True], counts[held, False], round(MOST_NOUNS * shares[held])) for held in shares}
    if min(totals) < FEWEST_NOUNS or min(room.values()) < 2:
        found = " and ".join(f"{total} of class {name}" for total, name in zip(totals, concept.classes, strict=True))
        raise HeadscopeError(
            f"The treebank has too few nouns: {found}. Probes need at least {FEWEST_NOUNS} of each, in many different "
            "sentences. Choose a larger treebank, or a concept that it annotates."
        )
    chosen: list[Noun] = []
    taken: Counter[tuple[bool, bool]] = Counter()
    for noun in sorted(nouns, key=lambda noun: (digest("nouns", seed, noun.sentence), noun.span)):
        key = noun.held_out, noun.label
        taken[key] += 1
        if taken[key] <= room[key[0]]:
            chosen.append(noun)
    return chosen


def open_treebank(name: str | Path = EWT) -> Treebank:
    """English EWT, a CoNLL-U file, or a folder of them."""
    if name == EWT:
        files = {file: download.read(file) for file in EWT_FILES}
    else:
        path = paths.typed(name).resolve()
        found = sorted(each for each in path.glob("*") if each.suffix.lower() in _SUFFIXES) if path.is_dir() else [path]
        if not found or not found[0].is_file():
            raise HeadscopeError(f"There is no treebank at {name}. Name a .conllu file, or a folder that has some.")
        if sum(each.stat().st_size for each in found) > LARGEST_BYTES:
            raise HeadscopeError(f"The treebank is larger than {LARGEST_BYTES >> 20} MB. Name one of its files.")
        name, files = path, {each.name: each.read_bytes() for each in found}
    return Treebank(str(name), digest(*(sha256(content).hexdigest() for content in files.values())), files)


def _sentences(text: str, file: str) -> Iterator[Sentence]:
    lines = lines_of(text)
    columns = _columns(lines[0], file)
    block: list[tuple[int, dict[str, str]]] = []
    read = withheld = 0
    for number, line in enumerate([*lines, ""], start=1):
        if not line.strip() and block:
            read += 1
            # A few sentences may be withheld, or be one underscore. They have no words to give a model.
            if all(fields["FORM"] == "_" for _, fields in block):
                withheld += 1
            else:
                yield _sentence(block, file)
            block = []
        elif line.strip() and not line.startswith("#"):
            cells = line.strip().split("\t")
            if len(cells) != len(columns):
                raise _malformed(file, number, f"it has {len(cells)} tab-separated columns in place of {len(columns)}")
            block.append((number, dict(zip(columns, cells, strict=True))))
    if 2 * withheld > read:
        raise HeadscopeError(
            f"The words of {file} are withheld: every form is “_” in {withheld:,} of its {read:,} sentences.",
            "Restore the text as the treebank's README says, or choose another treebank.",
        )


def _columns(first_line: str, file: str) -> list[str]:
    """CoNLL-U Plus names its own columns in its first line."""
    declared = re.fullmatch(r"#\s*global\.columns\s*=(.*)", first_line)
    columns = declared[1].upper().split() if declared else _COLUMNS
    if missing := [name for name in _NEEDED if name not in columns]:
        raise HeadscopeError(
            f"{file} is CoNLL-U Plus, and lacks these columns: {', '.join(missing)}.",
            "Use the treebank's plain CoNLL-U files.",
        )
    return columns


def _malformed(file: str, number: int, fault: str) -> HeadscopeError:
    return HeadscopeError(f"Line {number} of {file} is not CoNLL-U: {fault}.", "Mend that line.")


def _sentence(lines: list[tuple[int, dict[str, str]]], file: str) -> Sentence:
    """The text is rebuilt from the tokens, so that each word's place in it is known."""
    text, covered, token, cursor = "", 0, (0, 0), 0
    words: dict[int, Word] = {}
    for number, fields in lines:
        identifier, form, tag, head, relation = (fields[name] for name in _NEEDED)
        if not (match := _ID.fullmatch(identifier)):
            raise _malformed(file, number, f"its first column, {identifier[:20]!r}, is not a word number")
        if not match[1]:  # An empty node, such as 8.1, is not in the text.
            continue
        if int(match[1]) != len(words) + 1:
            raise _malformed(file, number, f"word {match[1]} stands where word {len(words) + 1} should")
        if int(match[1]) > covered:
            covered, cursor, token = int(match[2] or match[1]), len(text), (len(text), len(text) + len(form))
            text += form if "SpaceAfter=No" in fields.get("MISC", "").split("|") else f"{form} "
        if not match[2]:
            if head == "_":
                raise HeadscopeError(
                    f"Line {number} of {file} has “_” for its head, so that sentence has no dependency tree.",
                    "Use a treebank that is parsed as well as tagged, or run a parser on this one.",
                )
            if not re.fullmatch(r"\d{1,6}", head):
                raise _malformed(file, number, f"its head, {head[:20]!r}, is not a word number")
            # A word inside a token such as "don't" may be spelt otherwise there, and then has the whole token.
            start = text.find(form, cursor, token[1])
            span = token if start < 0 else (start, cursor := start + len(form))
            words[number] = Word(span, tag.upper(), fields.get("FEATS", "_"), int(head), relation.lower())
    for number, word in words.items():
        if word.head > len(words):
            raise _malformed(file, number, f"its head, {word.head}, is past the end of the sentence")
    return Sentence(text.rstrip(), list(words.values()))
