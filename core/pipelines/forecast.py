"""How long a study will take here, before it is started."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.suites import OwnSuite, Suite, open_suite
from ..models import checkpoints
from ..models.hardware import Hardware
from ..models.pace import pace, pair_seconds
from ..models.recipe import Recipe
from . import plan

# Work, in forward passes over one pair. Sampling stops early on some paradigms and late on others.
VALUES_PASSES = {False: 4500, True: 6000}
"""By whether the model is causal."""
PASSES_PER_PRUNED_PAIR = 18
PASSES_PER_TRAINING_PAIR = 3.3
NOUN_TOKENS = 140_000
"""In the sentences of a full set of nouns."""
PAIR_TOKENS = {"mnli": 39, "hans-passive": 18, "hans": 20}
LOADING_SECONDS = 10
FITTING_SECONDS = 6


@dataclass(frozen=True)
class Forecast:
    first: float
    """Seconds until there is something to look at."""
    whole: float
    note: str = ""


def heads(hardware: Hardware, model: str, suite: Suite, paradigms: Sequence[str], judge: str | None) -> Forecast:
    """`judge` is None to have it chosen, or `borrowed` for another study's classifier."""
    checkpoint, names, trains = checkpoints.outline(model), suite.select(paradigms), judge != "borrowed"
    judge, reason = plan.choose_judge(judge, checkpoint, suite) if trains else ("classifier", "")
    plan.check_readable(checkpoint, judge, suite, names)
    # BLiMP may not be here yet, and the starter suite's sentences are about as long.
    known = suite if isinstance(suite, OwnSuite) else open_suite("starter")
    each = pair_seconds(checkpoint, hardware, judge, [s for name in names for s in known.paradigm(name).good[:20]])
    recipe = Recipe()
    steps = recipe.steps_for(suite.training_pairs()) * (trains and judge == "classifier")
    before = LOADING_SECONDS + each * steps * recipe.batch * PASSES_PER_TRAINING_PAIR
    pruned = sum(min(suite.size(name), 100) for name in names)
    work = VALUES_PASSES[checkpoint.causal] * len(names) + PASSES_PER_PRUNED_PAIR * pruned
    return Forecast(before + each * VALUES_PASSES[checkpoint.causal], before + each * work, reason)


def erasure(
    hardware: Hardware, model: str, layers: Sequence[int], erasers: int, tasks: Sequence[str], limit: int
) -> Forecast:
    checkpoint = checkpoints.outline(model)
    checkpoint.require_encoder()
    token, depth = pace(checkpoint, hardware).token, checkpoint.shape[0]
    chosen = np.array(layers or range(depth)).clip(0, depth - 1)
    first = LOADING_SECONDS + token * NOUN_TOKENS * (chosen.max() + 1) / depth + FITTING_SECONDS
    passes = 1 + erasers * (depth - 1 - chosen).sum() / depth
    scoring = token * passes * limit * sum(PAIR_TOKENS[task] for task in tasks)
    return Forecast(float(first), float(first + FITTING_SECONDS * len(chosen) + scoring))
