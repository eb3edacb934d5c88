"""Live work on an erasure study: a typed premise and hypothesis under erasers, and a typed sentence under probes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data.task import LONGEST_SENTENCE
from ..erasure.erasers import check_strength
from ..erasure.probes import Probe
from ..errors import HeadscopeError
from ..studies.erasure import ErasureStudy
from .lab import Lab


def typed(sentence: str, what: str) -> str:
    if not (tidy := " ".join(sentence.split())):
        raise HeadscopeError(f"The {what} is empty.", "Type one.")
    if len(tidy) > LONGEST_SENTENCE:
        raise HeadscopeError(f"The {what} is longer than {LONGEST_SENTENCE:,} characters.", "Shorten it.")
    return tidy


def predictions(
    lab: Lab,
    study: ErasureStudy,
    premise: str,
    hypothesis: str,
    erasers: Sequence[str],
    layers: Sequence[int],
    directions: int | None = None,
    strength: float | None = None,
) -> pd.DataFrame:
    """Each label's probability: unedited (eraser `none`), then under each eraser at each layer."""
    settings, pair = study.settings, (typed(premise, "premise"), typed(hypothesis, "hypothesis"))
    if directions is not None and not 0 <= directions <= settings.classifiers:
        raise HeadscopeError(f"The number of directions must be from 0 to {settings.classifiers}, not {directions}.")
    check_strength(strength := settings.strength if strength is None else strength)
    conditions = [(name, layer) for name in erasers for layer in layers]
    edits = [(layer, study.directions(layer).eraser(name, strength).first(directions)) for name, layer in conditions]
    probabilities = lab.nli(study).sweep([pair], edits, lab.between)[:, 0]
    table = pd.DataFrame([("none", None), *conditions], columns=["eraser", "layer"]).astype({"layer": "Int64"})
    table = table.assign(
        directions=[0, *(len(edit.read) for _, edit in edits)],
        prediction=np.take(settings.labels, probabilities.argmax(1)),
    )
    return table.join(pd.DataFrame(probabilities, columns=settings.labels))


def word_scores(lab: Lab, study: ErasureStudy, sentence: str) -> pd.DataFrame:
    """At each layer, the first probe's probability that a word is in the concept's first class."""
    layers, sentence = study.fitted(), typed(sentence, "sentence")
    if not layers:
        raise HeadscopeError(f"The study {study.name!r} has no probes yet.", "Resume it, or wait.")
    words, sequence = (model := lab.nli(study)).words(sentence)
    if not words:
        raise HeadscopeError("The model finds no words in this sentence.", "Type another.")
    parts = []
    for layer, x in zip(layers, model.activations([sequence], layers), strict=True):
        probe = Probe.stored(study.directions(layer).probe)
        scores = {"position": range(len(words)), "word": words, "probability": probe.probabilities(x)}
        parts.append(pd.DataFrame({"layer": layer} | scores))
    return pd.concat(parts, ignore_index=True)
