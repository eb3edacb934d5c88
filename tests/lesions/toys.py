"""A toy model whose grammar is known: each phenomenon rests on its own few parts."""

import numpy as np
import pandas as pd

from headscope.core.data.suites import OwnSuite
from headscope.core.seeds import generator

LAYERS, PER_LAYER = 4, 175
PARTS = LAYERS * PER_LAYER
CIRCUITS = {"cat": range(10, 20), "dog": range(200, 210), "eel": range(400, 410)}
HUB = 600
"""Every phenomenon needs it, and more than any other part."""
FLUENT = 601
"""Cats need it much, and so does ordinary text."""


class Linear:
    """Margins that are a sum over the parts that are on."""

    def __init__(self, offsets, weights):
        self.offsets, self.weights, self.n_items = np.float32(offsets), np.float32(weights), len(offsets)

    def margins(self, items, on):
        return self.offsets[items] + (self.weights[items] * on).sum(1)

    def verdicts(self, items, on):
        return self.margins(items, on)[None]

    def gradients(self, items, on):
        return self.margins(items, on), self.weights[items]


class ToyModel:
    """A sentence belongs to the phenomenon that it names. Any other, such as the starter suite's, is like a dog."""

    layers, is_language_model, off = LAYERS, True, "mean"

    def __init__(self):
        self.differentiated = set()
        """Every item and sentence whose slopes were asked for."""

    def per_layer(self, kind):
        return PER_LAYER

    def tokens(self, item):
        return 10

    def scorer(self, items, kind):
        offsets, weights = zip(*map(self._row, items), strict=True)
        return self._watched(Linear(offsets, weights), [item.terms for item in items])

    def text_scorer(self, sentences, kind):
        weights = np.zeros((len(sentences), PARTS))
        weights[:, [HUB, FLUENT]] = 5
        return self._watched(Linear(np.full(len(sentences), -40), weights), sentences), 10 * len(sentences)

    def _watched(self, scorer, names):
        gradients = scorer.gradients

        def noted(items, on):
            self.differentiated.update(names[item] for item in items)
            return gradients(items, on)

        scorer.gradients = noted
        return scorer

    @staticmethod
    def _row(item):
        rng, first = generator(item.good), item.good.split()[1]
        if first == "coin":
            return 1 if item.good_first else -1, np.zeros(PARTS)
        weights = rng.normal(0, 0.01, PARTS)
        weights[list(CIRCUITS.get(first, CIRCUITS["dog"]))] = rng.uniform(0.3, 0.7, 10)
        weights[[HUB, FLUENT]] = 2, 2 * (first == "cat")
        return rng.normal(-0.5 - weights[[HUB, FLUENT]].sum()), weights


def suite(pairs=400, phenomena=tuple(CIRCUITS), article="The"):
    rows = [
        (f"{name}_{half}", name, f"{article} {name} {half} {row} is.", f"{article} {name} {half} {row} are.")
        for name in phenomena
        for half in "ab"
        for row in range(pairs)
    ]
    return OwnSuite("toy", pd.DataFrame(rows, columns=["paradigm", "phenomenon", "good", "bad"]))
