"""The map of a study's first paradigm before the study is started: rough at once, and sharper as samples come."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..analysis.maps import HeadMap
from ..analysis.pruning import credit
from ..arrays import Floats
from ..data.suites import OwnSuite
from ..live.lab import Lab
from ..live.prune import whole_margins
from ..live.values import attribution_scorer, seeded
from ..models import checkpoints
from ..models.judges import judge_kind
from ..progress import Step
from ..seeds import generator
from ..shapley.fast import Fast
from ..shapley.guesses import Samples, draw, guess
from ..studies.heads import HeadStudy
from ..studies.library import Library
from . import plan_heads
from .heads import Attributing
from .requests import HeadsRequest

MOST_PAIRS = 5000
MOST_MODEL_BYTES = 1.2e9
"""Larger work is left to the study's own process."""


@dataclass(frozen=True)
class FirstMap:
    paradigm: str
    values: HeadMap
    unit: str
    samples: int
    right: float
    """Of the `pairs` that the map is made from, with every head on. A coin toss counts a half."""
    pairs: int


@dataclass(frozen=True)
class Sharpening(Step):
    """A step that has the map so far, from first-order guesses alone."""

    rough: FirstMap = field(kw_only=True, compare=False)


def first_map(lab: Lab, request: HeadsRequest, library: Library) -> FirstMap | None:
    """The same map as the study will have. None if it would take a download or training, or if the input is large."""
    if not (quick := _if_quick(request)):
        return None
    plan = plan_heads.plan(quick, library, progress=False)
    with TemporaryDirectory() as folder:
        study = HeadStudy("first map", Path(folder))
        study.store.create(plan.manifest)
        Attributing(study, plan.manifest, False, suite=plan.suite, donor=plan.donor).keep_inputs()
        settings, grid = study.settings, study.grid
        paradigm = plan.suite.paradigm(next(iter(settings.paradigms)))
        scorer = attribution_scorer(lab, study, paradigm)
        whole = whole_margins(lab, study, paradigm.items("attribution"))
        right = float(credit(whole.fair, whole.ties).sum())

    fast, rng = settings.sampler, generator("rough map")
    assert isinstance(fast, Fast)

    def shown(values: Floats, se: Floats, samples: int) -> FirstMap:
        return FirstMap(paradigm.name, HeadMap(grid, values, se), settings.game.label, samples, right, scorer.n_items)

    def tell(samples: Samples) -> None:
        count = len(samples.items)
        rough = shown(samples.terms.mean(0), samples.terms.std(0) / np.sqrt(count), count)
        lab.tell(Sharpening("Mapping", "samples", count, fast.most, None, rough=rough))

    # One pass over the items, ahead of the estimator's first round, has something to show several times sooner.
    tell(guess(scorer, draw(scorer, 1 + 20 // scorer.n_items, None, rng), settings.width, fast.balance, None, rng))
    found = fast.estimate(scorer, settings.width, seeded(settings, paradigm), tell)
    return shown(found.values, found.se, found.samples)


def _if_quick(request: HeadsRequest) -> HeadsRequest | None:
    """The request with its judge named, so that planning has no choice to explain."""
    suite = request.suite
    if not isinstance(suite, OwnSuite) or len(suite.table) > MOST_PAIRS or request.method or not request.model:
        return None
    checkpoint = checkpoints.outline(request.model, request.revision)
    if not 0 < checkpoint.size <= MOST_MODEL_BYTES or checkpoints.bytes_to_download(checkpoint):
        return None
    judge, _ = plan_heads.choose_judge(request.judge, checkpoint, suite, bool(request.adapter_from))
    return None if judge_kind(judge).trained and not request.adapter_from else replace(request, judge=judge)
