"""The dull explanations of a loss. The stored curves and the live page make their controls here alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..ablation import NEURONS, Ablation
from ..analysis.specificity import Controls, Effect
from ..arrays import Floats
from ..data import fluency
from ..data.suites import Suite, open_suite
from ..data.task import Item, Paradigm
from ..seeds import digest
from ..studies import masks
from ..studies.heads import HeadStudy
from . import prune
from .lab import Lab
from .prune import Trial

OTHER_ITEMS = 96
NEURON_DRAWS = 3


def random_parts(lab: Lab, study: HeadStudy, name: str, trial: Trial, draw: int = 1) -> Trial:
    """The same items, with as many random parts off from the same layers. The `name` seeds the draw.

    Each item gets heads of its own, so that one pass over the items averages over that many masks.
    """
    heads = masks.from_same_layers(trial.masks, study.grid.heads, name, draw)
    if neurons := trial.ablation.neurons:
        (neurons,) = masks.from_same_layers([neurons], lab.judge(study).network.counts[NEURONS], name, draw)
    return Trial.of(trial.items, heads, Ablation((), neurons, trial.ablation.off))


def random_effect(lab: Lab, study: HeadStudy, name: str, trial: Trial) -> Effect:
    """The neurons that are off are the same for all items of a trial, so they take the mean of several draws."""
    draws = range(1, (NEURON_DRAWS if trial.ablation.neurons else 1) + 1)
    effects = [prune.score(lab, study, random_parts(lab, study, name, trial, draw)).effect for draw in draws]
    return Effect.of(pd.DataFrame(map(vars, effects)).mean().to_dict())


def unrelated_heads(study: HeadStudy, paradigm: Paradigm, trial: Trial) -> Trial | None:
    """The same items, each with as many top heads of some other phenomenon off. Neurons have no such control."""
    if trial.ablation.neurons:
        return None
    chosen = masks.of_unrelated(study, paradigm, len(trial.masks[0]), len(trial.items))
    return Trial.of(trial.items, chosen, Ablation(off=trial.ablation.off)) if chosen else None


def other_phenomena(lab: Lab, study: HeadStudy, suite: Suite, paradigm: Paradigm) -> list[Item]:
    """Development items, in equal numbers from each other phenomenon and spread over its paradigms.

    They are the study's own. If it has no other phenomenon, an English suite borrows those of the starter suite.
    """
    names = [name for name in study.settings.paradigms if suite.phenomena.get(name) not in (None, paradigm.phenomenon)]
    if not names and suite.looks_english:
        suite = open_suite("starter")
        names = [name for name, phenomenon in suite.phenomena.items() if phenomenon != paradigm.phenomenon]
    by_phenomenon = defaultdict(list)
    for name in names:
        by_phenomenon[suite.phenomena[name]].append(name)
    items = []
    for members in list(by_phenomenon.values())[:OTHER_ITEMS]:
        share = max(OTHER_ITEMS // len(by_phenomenon), 1)
        for place, name in enumerate(members[:share]):
            lab.between()  # Each may be a download.
            items += suite.paradigm(name).items("development")[: len(range(place, share, len(members)))]
    return items


def on_other_items(trial: Trial, items: Sequence[Item]) -> Trial:
    """The same parts off. Where the trial has several masks, the items take them in turn."""
    distinct = list(dict.fromkeys(trial.masks))
    return Trial.of(items, [distinct[place % len(distinct)] for place in range(len(items))], trial.ablation)


def ordinary_text(study: HeadStudy) -> list[str]:
    """The bundled English text; for another language, grammatical sentences from across the study's suite."""
    suite = study.suite()
    if suite.looks_english:
        return fluency.measuring_text()
    names = list(study.settings.paradigms)
    names = names[:: -(-len(names) // fluency.MEASURED)]
    each = -(-fluency.MEASURED // len(names))
    return [item.sentences[0] for name in names for item in suite.paradigm(name).items("development")[:each]]


def perplexities(lab: Lab, study: HeadStudy, trials: Sequence[Trial]) -> Floats:
    """Of ordinary text, with the parts of each trial off. The trials may differ only in their heads."""
    judge = lab.language_model(study)
    encoded = [judge.encode_text(sentence) for sentence in ordinary_text(study)]
    tokens = sum(len(sequence.targets) for sequences in encoded for sequence in sequences)
    scorer = lab.scorer(study, encoded, replace(trials[0].ablation, heads=()))
    chosen = [list(dict.fromkeys(trial.masks)) for trial in trials]
    on = study.grid.on([own[row % len(own)] for own in chosen for row in range(len(encoded))])
    totals = scorer.margins(np.arange(len(on)) % len(encoded), on).reshape(len(trials), -1).sum(1, dtype=float)
    return np.asarray(np.exp(-totals / tokens))


def perplexity(lab: Lab, study: HeadStudy, trial: Trial) -> tuple[float, float] | None:
    """Before and after; None for a classifier, which is no language model."""
    if study.settings.judge_kind.trained:
        return None

    def measured(asked: Trial) -> float:
        question = digest("perplexity", ordinary_text(study), list(dict.fromkeys(asked.masks)), asked.ablation.neurons)
        off = None if asked.is_whole else asked.ablation.off
        return float(lab.remembered(study, question, off, lambda: perplexities(lab, study, [asked]))[0])

    return measured(trial.whole()), measured(trial)


def controls(lab: Lab, study: HeadStudy, suite: Suite, paradigm: Paradigm, trial: Trial) -> Controls:
    """All of them, for a trial of a paradigm's development items. Each is remembered as soon as it is scored."""

    def effect(control: Trial | None) -> Effect | None:
        return prune.score(lab, study, control).effect if control else None

    others = other_phenomena(lab, study, suite, paradigm)
    return Controls(
        random=random_effect(lab, study, paradigm.name, trial),
        unrelated=effect(unrelated_heads(study, paradigm, trial)),
        others=effect(on_other_items(trial, others) if others else None),
        perplexity=perplexity(lab, study, trial),
    )
