"""The words that drive a neuron most."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..ablation import NEURONS
from ..arrays import Floats
from ..data import fluency
from ..data.suites import open_suite
from ..data.task import Item
from ..heads import parse_neuron
from ..lesions.plan import Sample, grammatical
from ..seeds import digest
from ..studies.heads import HeadStudy
from .lab import Lab
lazy from ..models.judges.base import Judge
lazy from ..models.network import Seen
lazy from ..models.packing import Tokens, by_length

SUITE_SENTENCES = 400
COLUMNS = ["neuron", "word", "activation", "mean_activation", "occurrences", "before", "after"]


def sentences(study: HeadStudy) -> list[str]:
    """In English: the starter suite's grammatical sentences and the ordinary text. Otherwise, the study's own."""
    suite, text = study.suite(), []
    if suite.looks_english:
        suite, text = open_suite("starter"), fluency.searching_text() + fluency.measuring_text()
    names = suite.select()[:: -(-len(suite.phenomena) // SUITE_SENTENCES)]
    items = Sample.of({name: suite.paradigm(name).items("attribution") for name in names}).items
    return list(dict.fromkeys([*(grammatical(item) for item in items[:SUITE_SENTENCES]), *text]))


def driving_words(lab: Lab, study: HeadStudy, neurons: Sequence[str], count: int = 10) -> pd.DataFrame:
    """For each neuron, such as `8:1532`, the `count` different words at which it is most active in the whole model.

    A word's activation is that of its most active piece. A row has the word's highest activation with the words before
    and after it there, and its mean over all its occurrences. Many neurons cost little more than one.
    """
    judge = lab.judge(study)
    places = [parse_neuron(name, study.grid.layers, judge.network.counts[NEURONS]) for name in neurons]
    text = sentences(study)
    readings = [_reading(judge, sentence) for sentence in text]
    tokens = lab.remembered(
        study, digest("activations", text, places), None, lambda: _activations(lab, judge, readings, places)
    ).reshape(-1, len(places))
    rows, peaks, start = [], [], 0
    for sequence, words, word_of_token in readings:
        own, start = tokens[start : start + len(sequence.ids)], start + len(sequence.ids)
        for at in sorted(set(word_of_token) - {-1}):
            rows.append((words[at], " ".join(filter(None, words[:at])), " ".join(filter(None, words[at + 1 :]))))
            peaks.append(own[np.equal(word_of_token, at)].max(0))
    occurrences, tables = pd.DataFrame(rows, columns=["word", "before", "after"]), []
    for (layer, place), activation in zip(places, np.array(peaks).T, strict=True):
        table = occurrences.assign(neuron=f"{layer}:{place}", activation=activation)
        by_word = table.groupby(table["word"].str.casefold())["activation"]
        table = table.assign(mean_activation=by_word.transform("mean"), occurrences=by_word.transform("size"))
        tables.append(table.loc[by_word.idxmax()].nlargest(count, "activation"))
    return pd.concat(tables, ignore_index=True)[COLUMNS]


type Reading = tuple[Tokens, list[str], list[int]]


def _reading(judge: Judge, sentence: str) -> Reading:
    """Every token is read, so that the last layer computes them all. Special tokens belong to no word (-1).

    A classifier reads two sentences. It is given this one twice, and only the first counts.
    """
    sequence, words, word_of_token = judge.reading(Item.pair(sentence, sentence))
    specials = {token for name, token in judge.network.specials.items() if name != "unk"}
    is_special = np.isin(sequence.ids, list(specials))
    past_first = np.cumsum(is_special & (np.arange(len(is_special)) > 0)) > 0
    kept = np.where(is_special | past_first, -1, word_of_token).tolist()
    shown = [word if at in kept else "" for at, word in enumerate(words)]
    return replace(sequence, read=tuple(range(len(sequence.ids)))), shown, kept


def _activations(lab: Lab, judge: Judge, readings: Sequence[Reading], places: Sequence[tuple[int, int]]) -> Floats:
    """`[all tokens, neurons]`."""
    layers, indices = np.array(places).T
    sequences = list(dict.fromkeys(sequence for sequence, _, _ in readings))
    found: dict[Tokens, Floats] = {}
    columns: dict[int, Floats] = {}

    def keep(seen: Seen) -> None:
        if seen.kind == NEURONS:
            for column in np.flatnonzero(layers == seen.layer).tolist():
                columns[column] = seen.outputs[:, indices[column], 0].detach().float().cpu().numpy().copy()

    for batch in by_length(sequences, judge.network.hardware.batch_tokens):
        layout = judge.network.run([sequences[row] for row in batch], watch=keep, between=lab.between).layout
        table = np.column_stack([columns[column] for column in range(len(places))])
        found.update(zip(layout.sequences, np.split(table, np.cumsum(layout.lengths)[:-1]), strict=True))
    return np.vstack([found[sequence] for sequence, _, _ in readings])
