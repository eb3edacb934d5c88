"""From what a user asks for to the settings of a study. Everything is checked before anything is written."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..data.suites import OwnSuite, Suite, open_suite
from ..data.task import Item, Paradigm
from ..errors import HeadscopeError, unknown
from ..models import checkpoints
from ..models.checkpoints import Checkpoint
from ..models.recipe import Recipe
from ..progress import Progress, note
from ..seeds import check_seed, generator
from ..shapley.fast import Fast
from ..shapley.game import Estimate, Game
from ..shapley.permutation import Permutation
from ..store.manifest import Manifest, Settings
from ..store.study import Study, open_study
from .lab import has_adapter, weights_hash

DEFAULT_MODEL = "google-bert/bert-base-cased"
MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
DEFAULT_WIDTH = 1.0
ESTIMATORS: dict[str, type[Fast | Permutation]] = {"fast": Fast, "permutation": Permutation}
FAST_FOR_CAUSAL = Fast(most=1600, flips=3000)
"""Guesses say less in a causal model's lower layers, so more of the time goes to real flips."""
JUDGES = ("classifier", "likelihood")
FEWEST_TO_TRAIN = 2000
"""Training pairs. With fewer, `likelihood` is the default."""


def plan(
    *,
    model: str | Path | None = None,
    suite: str | Path | Suite = "blimp",
    paradigms: Sequence[str] = (),
    judge: str | None = None,
    adapter_from: str | Study | None = None,
    method: str | Fast | Permutation = "fast",
    width: float = DEFAULT_WIDTH,
    seed: int = 0,
    recipe: Recipe = Recipe(),  # noqa: B008 (frozen)
    cross_pruning: bool = False,
    progress: Progress = True,
) -> Manifest:
    if judge not in (None, *JUDGES):
        raise unknown("judge", str(judge), JUDGES)
    if isinstance(method, str) and method not in ESTIMATORS:
        raise unknown("method", method, ESTIMATORS)
    if not 0 <= width < float("inf"):
        raise HeadscopeError(f"The width must be 0 (the paper's hard accuracy) or a positive number, not {width}.")
    check_seed(seed)
    pairs = open_suite(suite)
    chosen = pairs.select(paradigms)
    for name in chosen:
        pairs.paradigm(name)
    donor = None if adapter_from is None else _donor(open_study(adapter_from), judge)
    if not model and not donor and not pairs.looks_english:
        note(f"The model is {MULTILINGUAL_MODEL}, as the sentences do not look English. --model names another.")
        model = MULTILINGUAL_MODEL
    checkpoint = checkpoints.find(str(model or (donor.settings.model if donor else DEFAULT_MODEL)), progress)
    if donor and donor.settings.weights_sha256 != weights_hash(checkpoint):
        raise HeadscopeError(
            f"The adapter of {donor.name!r} was trained on {donor.settings.model}, "
            f"and the weights of {checkpoint.name} are not the same. Leave out --model or --adapter-from."
        )
    layers, heads = checkpoint.shape
    estimator = default_estimator(method, checkpoint) if isinstance(method, str) else method
    judge, reason = ("classifier", "") if donor else choose_judge(judge, checkpoint, pairs)
    if reason:
        note(reason)
    lesson = {"suite": pairs.name, "suite_hash": pairs.hash, "seed": seed, "recipe": asdict(recipe)}
    training = lesson if judge == "classifier" else None
    check_readable(checkpoint, judge, pairs, () if training and not donor else chosen)
    settings = Settings(
        model=checkpoint.name,
        weights_sha256=weights_hash(checkpoint),
        layers=layers,
        heads=heads,
        suite=pairs.name,
        suite_hash=pairs.hash,
        paradigms={name: pairs.phenomena[name] for name in chosen},
        judge=judge,
        training=donor.settings.training if donor else training,
        adapter_from=donor.name if donor else None,
        method=type(estimator).__name__.lower(),
        estimator=asdict(estimator),
        width=float(width),
        seed=seed,
    )
    return Manifest(settings, checkpoint.revision, cross_pruning)


def default_estimator(method: str, checkpoint: Checkpoint) -> Fast | Permutation:
    return FAST_FOR_CAUSAL if method == "fast" and checkpoint.causal else ESTIMATORS[method]()


def _donor(study: Study, judge: str | None) -> Study:
    if judge == "likelihood":
        raise HeadscopeError("The likelihood judge uses no adapter. Leave out --adapter-from or --judge.")
    if not study.settings.training:
        raise HeadscopeError(f"The study {study.name!r} judges by likelihood, so it has no adapter to copy.")
    if not has_adapter(study):
        raise HeadscopeError(f"The study {study.name!r} has not finished training, so it has no adapter to copy.")
    return study


def attribution_items(study: Study, paradigm: Paradigm) -> list[Item]:
    """The classifier meets the paper's permuted pairs. A likelihood compares only true minimal pairs."""
    return paradigm.items("attribution", permuted=study.settings.judge == "classifier")


def estimate(study: Study, paradigm: Paradigm, game: Game) -> tuple[Estimate, np.random.Generator]:
    """A paradigm's values by the study's own estimator and seed, and the generator as that leaves it."""
    settings = study.settings
    rng = generator("values", settings.seed, paradigm.name)
    return ESTIMATORS[settings.method](**settings.estimator).estimate(game, settings.width, rng), rng


def choose_judge(asked: str | None, checkpoint: Checkpoint, suite: Suite) -> tuple[str, str]:
    """The judge, and why, if it is not the paper's and nobody asked for it."""
    if asked == "likelihood":
        return asked, ""
    if asked is None and checkpoint.causal:
        return "likelihood", f"The judge is `likelihood`, as {checkpoint.name} reads from left to right."
    checkpoint.require_encoder()
    count = suite.training_pairs()
    if asked is None and count < FEWEST_TO_TRAIN:
        return "likelihood", (
            f"The judge is `likelihood`, which needs no training, as {suite.title} has too few pairs to train a "
            f"classifier ({count:,} to spare, of {FEWEST_TO_TRAIN:,} needed)."
        )
    if not count:
        raise HeadscopeError(
            f"The suite {suite.name} has too few pairs to train a classifier. "
            "Choose `--judge likelihood`, or borrow a classifier, as in `--adapter-from bert`."
        )
    return "classifier", ""


def check_readable(checkpoint: Checkpoint, judge: str, suite: Suite, paradigms: Sequence[str] = ()) -> None:
    """Refuse, by row, the user's sentences that the model cannot read whole, before hours of work meet them."""
    if not isinstance(suite, OwnSuite):
        return
    from ..models.loading import sentence_lengths

    rows = suite.table[suite.table["paradigm"].isin(suite.select(paradigms))]
    lengths, room = sentence_lengths(checkpoint, [*rows["good"], *rows["bad"]], paired=judge == "classifier")
    lengths = lengths.reshape(2, -1)
    for fault, wrong in ((f"over {room} tokens", lengths.max(0) > room), ("no tokens", lengths.min(0) == 0)):
        if wrong.any():
            listed = "; ".join(rows["source"][wrong][:20]) + f"; and {wrong.sum() - 20:,} more" * int(wrong.sum() > 20)
            raise HeadscopeError(
                f"{checkpoint.name} cannot read these pairs, as a sentence has {fault}: {listed}. Change or remove "
                "them."
            )
