"""Make or resume an erasure study. Its units are a layer to fit, then a few pairs to score under every edit."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
from safetensors.numpy import save

from ..data import nli
from ..data.treebank import Concept, Noun, balanced, open_treebank
from ..erasure import arguments, fitting, probes
from ..erasure.probes import Data
from ..errors import HeadscopeError
from ..models.nli import Nli
from ..models.packing import Tokens
from ..progress import bar
from ..seeds import generator
from ..studies.erasure import ErasureStudy
from ..studies.tables import directions_file
from .work import Work

PAIRS_PER_UNIT = 50
ACTIVATION_BYTES = 1 << 30
"""Layers are read in as many passes as it takes to stay under this."""
type Condition = tuple[str, int]
"""An eraser and a layer."""


class Erasing(Work[ErasureStudy]):
    libraries = ("scipy", "scikit-learn")

    @property
    def model(self) -> Nli:
        return self.lab.nli(self.study)

    def compute(self) -> None:
        self.fit_layers()
        units = list(self.unscored())
        costs = [len(pairs) * len(conditions) for _, pairs, conditions in units]
        done = len(self.study.table("predictions")) if self.study.has("predictions") else 0
        with bar(self.progress, "Scoring edited models", "prediction", done, done + sum(costs)) as shown:
            for unit, cost in zip(units, costs, strict=True):
                with self.timed("downstream"):
                    for table, rows in self.score(*unit).items():
                        self.put(table, rows)
                shown.update(cost)

    def unfitted(self) -> list[int]:
        done = set.intersection(*(self.study.finished(table, "layer") for table in ("plane", "recovery", "probes")))
        return [
            layer
            for layer in self.study.settings.probed
            if layer not in done or not self.store.has(directions_file(layer))
        ]

    def fit_layers(self) -> None:
        if not (pending := self.unfitted()) and self.study.has("nouns"):
            return
        nouns, sequences = self.nouns()
        labels, held_out = np.array([(noun.label, noun.held_out) for noun in nouns]).T
        places = np.array([(noun.position, noun.position / noun.sentence_length) for noun in nouns])
        summary = {"training": (~held_out).sum(), "held_out": held_out.sum(), "sentences": len(sequences)}
        summary["position_accuracy"] = probes.position_accuracy(Data(places, labels, held_out))
        self.put("nouns", pd.DataFrame([{"concept": self.study.settings.concept} | summary]))
        at_once = max(ACTIVATION_BYTES // (4 * len(nouns) * self.model.width), 1)
        for layers in (pending[start : start + at_once] for start in range(0, len(pending), at_once)):
            with self.timed("nouns"), bar(self.progress, "Reading nouns", "sentence", 0, len(sequences)) as shown:
                activations = self.model.activations(sequences, layers, shown.update)
            with bar(self.progress, "Fitting probes and erasers", "layer", 0, len(layers)) as shown:
                for layer, x in zip(layers, activations, strict=True):
                    self.fit(layer, Data(x, labels, held_out))
                    shown.update()

    def nouns(self) -> tuple[list[Noun], list[Tokens]]:
        """The balanced nouns of the sentences that the model can read, and those sentences."""
        settings = self.study.settings
        concept, bank = Concept(settings.concept), open_treebank(settings.treebank)
        if bank.hash != settings.treebank_hash:
            raise HeadscopeError(f"The treebank {bank.name} has changed since the study {self.study.name!r} began.")

        def located(nouns: list[Noun]) -> Iterator[tuple[list[Noun], Tokens]]:
            for sentence, group in groupby(nouns, lambda noun: noun.sentence):
                found = list(group)
                if tokens := self.model.locate(sentence, [noun.span for noun in found]):
                    yield found, tokens

        readable = [*found for found, _ in located(bank.nouns(concept))]
        nouns = balanced(readable, concept, settings.seed)
        return nouns, [tokens for _, tokens in located(nouns)]

    def fit(self, layer: int, data: Data) -> None:
        settings = self.study.settings
        with self.timed("probes"):
            rng = generator("erasers", settings.seed, layer)
            directions, accuracies = fitting.fit(data, settings.classifiers, settings.penalty, rng)
            recovery = fitting.recovery(data, directions, settings.strength, settings.seed)
            self.store.write(directions_file(layer), save(directions.arrays()))
            tables = {"plane": fitting.plane(data, directions), "recovery": recovery, "probes": accuracies}
            for table, rows in tables.items():
                rows.insert(0, "layer", layer)
                self.put(table, rows)

    def unscored(self) -> Iterator[tuple[str, pd.DataFrame, list[Condition]]]:
        """The tasks take turns, so that an unfinished study has some of each."""
        sweeps, units = self.study.settings.sweeps, []
        stored = pd.DataFrame(columns=["task", "row"])
        if self.study.has("items") and self.study.has("predictions"):
            stored = self.study.table("items").merge(self.study.table("predictions")[["task", "row"]].drop_duplicates())
        for task in dict.fromkeys(sweep["task"] for sweep in sweeps):
            own = [sweep for sweep in sweeps if sweep["task"] == task]
            limits, done = [sweep["pairs"] for sweep in own], (stored["task"] == task).sum()
            for start, stop in pairwise(sorted({*range(0, max(limits), PAIRS_PER_UNIT), *limits})):
                wanted = [sweep for sweep in own if sweep["pairs"] >= stop]
                conditions = {(name, at) for sweep in wanted for name in sweep["erasers"] for at in sweep["layers"]}
                if done < max(limits):
                    units.append((start, task, nli.pairs(task).iloc[start:stop], sorted(conditions)))
        for _, task, pairs, ordered in sorted(units, key=lambda unit: unit[:2]):
            if not pairs.index.isin(stored["row"][stored["task"] == task]).all():
                yield task, pairs, ordered

    def score(self, task: str, pairs: pd.DataFrame, conditions: list[Condition]) -> dict[str, pd.DataFrame]:
        """Rows for the study's tables. `items` comes last, as it shows which pairs are done."""
        settings, texts = self.study.settings, list(zip(pairs["premise"], pairs["hypothesis"], strict=True))
        edits = [(layer, self.study.directions(layer).eraser(name, settings.strength)) for name, layer in conditions]
        meanings = np.array([nli.LABELS.index(label) for label in settings.labels], np.int8)
        baseline, *edited = meanings[self.model.sweep(texts, edits).argmax(-1)]
        rows = pd.DataFrame({"task": task, "row": pairs.index})
        predictions = pd.DataFrame(conditions, columns=["eraser", "layer"]).merge(rows, how="cross")
        items = rows.assign(
            subcase=pairs["subcase"].to_numpy(),
            gold=pairs["gold"].to_numpy(np.int8),
            baseline=baseline,
            passive=[any(map(arguments.has_passive, pair)) for pair in texts],
            swapped=[arguments.swaps_arguments(*pair) for pair in texts],
        )
        return {"predictions": predictions.assign(prediction=np.concatenate(edited)), "items": items}
