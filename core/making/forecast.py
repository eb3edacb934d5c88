"""How long a study will take here, before it is started."""

from dataclasses import dataclass

import numpy as np

from ..ablation import Game
from ..data.suites import OwnSuite, open_suite
from ..models.hardware import Hardware
from ..models.judges import judge_kind
from ..models.pace import pace, pair_seconds
from ..models.preflight import Needs, examine
from ..models.recipe import Recipe
from ..studies.library import Library
from . import plan_heads
from .readable import check_readable
from .requests import ErasureRequest, HeadsRequest

# Work, in forward passes over one pair. Sampling stops early on some paradigms and late on others.
VALUES_PASSES = {"margin": 2200, "paper": 5000}
PASSES_PER_PRUNED_PAIR = 17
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


def heads(request: HeadsRequest, library: Library, hardware: Hardware) -> Forecast:
    suite, borrowed = open_suite(request.suite or "blimp"), request.adapter_from
    model = request.model or (library.heads(borrowed).model.name if borrowed else plan_heads.default_model(suite))
    needs = examine(model, request.revision, hardware=hardware)
    checkpoint, names = needs.checkpoint, suite.select(request.paradigms)
    judge, reason = plan_heads.choose_judge(request.judge, checkpoint, suite, bool(borrowed))
    reason = " ".join([reason, *check_readable(checkpoint, judge, suite, names)]).strip()
    # A corpus may not be here yet, and the starter suite's sentences are about as long.
    known = suite if isinstance(suite, OwnSuite) else open_suite("starter")
    sampled = [name for name in names if name in known.phenomena] or known.select()
    sentences = [item.sentences[0] for name in sampled for item in known.paradigm(name).listed[:20]]
    each, trained = pair_seconds(checkpoint, hardware, judge, sentences), judge_kind(judge).trained
    recipe, game = request.recipe or Recipe(), Game.named(request.game, request.width, request.off)
    steps = recipe.steps_for(suite.training_pairs()) if trained and not borrowed else 0
    before = LOADING_SECONDS + each * steps * recipe.batch * PASSES_PER_TRAINING_PAIR
    orders = 2 if trained else 1
    one_map = each * VALUES_PASSES[game.name] * (1 if game.is_papers else orders)
    pruning = each * orders * PASSES_PER_PRUNED_PAIR * sum(min(suite.size(name), 100) for name in names)
    return Forecast(before + one_map, before + one_map * len(names) + pruning, _notes(needs, reason))


def erasure(request: ErasureRequest, hardware: Hardware) -> Forecast:
    checkpoint = (needs := examine(request.model, erasure=True, hardware=hardware)).checkpoint
    token, depth = pace(checkpoint, hardware).token, checkpoint.shape[0]
    chosen = np.array(request.layers or range(depth)).clip(0, depth - 1)
    first = LOADING_SECONDS + token * NOUN_TOKENS * (chosen.max() + 1) / depth + FITTING_SECONDS
    passes = 1 + len(request.erasers) * (depth - 1 - chosen).sum() / depth
    scoring = token * passes * request.limit * sum(PAIR_TOKENS[task] for task in request.tasks)
    return Forecast(float(first), float(first + FITTING_SECONDS * len(chosen) + scoring), _notes(needs))


def _notes(needs: Needs, *more: str) -> str:
    download = f"The model is a download of {needs.download_bytes / 1e6:,.0f} MB." if needs.download_bytes else ""
    return " ".join(filter(None, [download, *needs.warnings, *more]))
