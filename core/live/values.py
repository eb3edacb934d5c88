"""A paradigm's head values, by a study's own judge, game, estimator and seed."""

import numpy as np

from ..ablation import Ablation
from ..data.task import Paradigm
from ..seeds import generator
from ..shapley.game import Estimate, Scorer
from ..studies.heads import HeadStudy
from ..studies.settings import HeadSettings
from .lab import Lab


def attribution_scorer(lab: Lab, study: HeadStudy, paradigm: Paradigm) -> Scorer:
    game, judge = study.settings.game, lab.judge(study)
    encode = judge.encode_one_order if game.is_papers else judge.encode
    return lab.scorer(study, [encode(item) for item in study.attribution_items(paradigm)], Ablation(off=game.off))


def seeded(settings: HeadSettings, paradigm: Paradigm) -> np.random.Generator:
    return generator("values", settings.seed, paradigm.name)


def estimate(study: HeadStudy, paradigm: Paradigm, scorer: Scorer) -> tuple[Estimate, np.random.Generator]:
    """The values, and the generator as that leaves it."""
    settings, rng = study.settings, seeded(study.settings, paradigm)
    return settings.sampler.estimate(scorer, settings.width, rng), rng
