"""From what a user asks for to the settings of a study. Everything is checked before anything is written."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..data.suites import Suite, open_suite
from ..errors import HeadscopeError, unknown
from ..models import checkpoints
from ..models.recipe import Recipe
from ..shapley.fast import Fast
from ..shapley.permutation import Permutation
from ..store.manifest import Manifest, Settings
from ..store.study import Study, open_study
from .lab import has_adapter

DEFAULT_MODEL = "google-bert/bert-base-cased"
DEFAULT_WIDTH = 1.0
ESTIMATORS: dict[str, type[Fast | Permutation]] = {"fast": Fast, "permutation": Permutation}
JUDGES = ("classifier",)


def plan(
    *,
    model: str | Path | None = None,
    suite: str = "blimp",
    paradigms: Sequence[str] = (),
    judge: str = "classifier",
    adapter_from: str | Study | None = None,
    method: str | Fast | Permutation = "fast",
    width: float = DEFAULT_WIDTH,
    seed: int = 0,
    recipe: Recipe = Recipe(),  # noqa: B008 (frozen)
    cross_pruning: bool = False,
) -> Manifest:
    if judge not in JUDGES:
        raise unknown("judge", judge, JUDGES)
    if isinstance(method, str) and method not in ESTIMATORS:
        raise unknown("method", method, ESTIMATORS)
    if not 0 <= width < float("inf"):
        raise HeadscopeError(f"The width must be 0 (the paper's hard accuracy) or a positive number, not {width}.")
    if not 0 <= seed < 2**63:
        raise HeadscopeError(f"The seed must be a whole number from 0 up, not {seed}.")
    estimator = ESTIMATORS[method]() if isinstance(method, str) else method
    pairs = open_suite(suite)
    chosen = pairs.select(paradigms)
    donor = None if adapter_from is None else open_study(adapter_from)
    if donor is None:
        _check_trainable(pairs)
    elif not has_adapter(donor):
        raise HeadscopeError(f"The study {donor.name!r} has not finished training, so it has no adapter to copy.")

    checkpoint = checkpoints.find(str(model or (donor.settings.model if donor else DEFAULT_MODEL)))
    if donor and donor.settings.weights_sha256 != checkpoint.weights_hash:
        raise HeadscopeError(
            f"The adapter of {donor.name!r} was trained on {donor.settings.model}, "
            f"and the weights of {checkpoint.name} are not the same. Leave out --model or --adapter-from."
        )
    layers, heads = checkpoint.shape
    settings = Settings(
        model=checkpoint.name,
        weights_sha256=checkpoint.weights_hash,
        layers=layers,
        heads=heads,
        suite=pairs.name,
        suite_hash=pairs.hash,
        paradigms={name: pairs.phenomena[name] for name in chosen},
        judge=judge,
        training=donor.settings.training if donor else {"suite": pairs.name, "seed": seed, "recipe": asdict(recipe)},
        adapter_from=donor.name if donor else None,
        method=type(estimator).__name__.lower(),
        estimator=asdict(estimator),
        width=float(width),
        seed=seed,
    )
    for name in chosen:
        pairs.paradigm(name)
    return Manifest(settings, checkpoint.revision, cross_pruning)


def _check_trainable(suite: Suite) -> None:
    if sum(len(suite.paradigm(name).rows("training")) for name in suite.select()) == 0:
        raise HeadscopeError(
            f"The suite {suite.name} has too few pairs to train a classifier. Borrow one, as in `--adapter-from bert`."
        )
