"""From a request to the settings of a study of head values. Everything is checked before anything is written."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from ..ablation import Game
from ..checks import check_count
from ..data.suites import OwnSuite, Suite, open_suite
from ..errors import Cure, HeadscopeError, unknown
from ..models import checkpoints
from ..models.checkpoints import Checkpoint
from ..models.judges import judge_kind
from ..models.recipe import Recipe
from ..models.spec import ModelSpec
from ..progress import Progress, note
from ..shapley import fast
from ..shapley.fast import Fast
from ..shapley.permutation import Permutation
from ..store.manifest import Manifest
from ..studies.heads import HeadStudy
from ..studies.library import Library
from ..studies.settings import ESTIMATORS, HeadSettings
from .readable import check_readable
from .requests import HeadsRequest
lazy from ..models.preflight import examine

DEFAULT_MODEL = "google-bert/bert-base-cased"
MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
FEWEST_TO_TRAIN = 2000
"""Training pairs. With fewer, the default is a judge that needs no training."""


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    suite: Suite
    donor: HeadStudy | None
    """The study whose adapter is still to be copied."""


def plan(
    request: HeadsRequest,
    library: Library,
    stored: HeadStudy | None = None,
    progress: Progress = True,
    elsewhere: bool = False,
) -> Plan:
    """`stored` is the study that has the request's name, if any. Work that runs `elsewhere` needs no memory here."""
    before = stored.settings if stored else None
    if request.judge is not None:
        judge_kind(request.judge)
    if isinstance(request.method, str) and request.method not in ESTIMATORS:
        raise unknown("method", request.method, ESTIMATORS)
    game = _game(request, before)
    seed = request.seed if request.seed is not None else before.seed if before else 0
    check_count("The seed", seed, least=0)
    suite = stored.suite() if stored and request.suite is None else open_suite(request.suite or "blimp")
    same_suite = before is not None and before.suite_hash == suite.hash
    chosen = suite.select(request.paradigms or (list(before.paradigms) if before and same_suite else ()))
    for name in chosen:
        suite.paradigm(name)
    donor = _donor(request, library, stored)
    model, checkpoint = _model(request, suite, stored, donor, progress, elsewhere)
    judge, reason = choose_judge(request.judge or (before.judge if before else None), checkpoint, suite, bool(donor))
    if reason:
        note(reason)
    training = donor.settings.training if donor else _training(request, before, suite, seed, judge)
    for warning in check_readable(checkpoint, judge, suite, () if training and not donor else chosen):
        note(warning)
    estimator = _estimator(request.method, before, game, checkpoint)
    layers, heads = checkpoint.shape
    settings = HeadSettings(
        model=model.name,
        revision=model.revision,
        weights_sha256=model.weights_sha256,
        files_sha256=model.files_sha256,
        layers=layers,
        seed=seed,
        heads=heads,
        suite=suite.name,
        suite_hash=suite.hash,
        own_suite=isinstance(suite, OwnSuite),
        paradigms={name: suite.phenomena[name] for name in chosen},
        judge=judge,
        training=training,
        adapter_from=request.adapter_from or (before.adapter_from if before else None),
        method=type(estimator).__name__.lower(),
        estimator=asdict(estimator),
        width=game.width,
        off=game.off,
    )
    if before:
        settings = replace(settings, halves=before.halves)
    optional = ["cross-pruning"] if request.cross_pruning else []
    return Plan(Manifest("heads", asdict(settings), model.commit, optional), suite, donor)


def _game(request: HeadsRequest, before: HeadSettings | None) -> Game:
    asked = Game.named(request.game, request.width, request.off)
    if not before or ((request.game or request.width is not None) and asked.name != before.game.name):
        return asked
    return Game(before.width if request.width is None else asked.width, request.off or before.off)


def _donor(request: HeadsRequest, library: Library, stored: HeadStudy | None) -> HeadStudy | None:
    """A study that has its copy of a borrowed adapter no longer needs the one that lent it."""
    name = request.adapter_from or (stored.settings.adapter_from if stored else None)
    if name is None:
        return None
    if request.judge and not judge_kind(request.judge).trained:
        raise HeadscopeError(
            f"The {request.judge} judge uses no adapter.",
            Cure("Leave out --adapter-from or --judge.", "Choose another judge."),
        )
    donor = stored if stored and stored.settings.adapter_from == name and stored.has_adapter else library.heads(name)
    if not donor.settings.training:
        raise HeadscopeError(f"The study {donor.name!r} has no classifier, so it has no adapter to copy.")
    if not donor.has_adapter:
        raise HeadscopeError(f"The study {donor.name!r} has not finished training, so it has no adapter to copy.")
    return donor


def _model(
    request: HeadsRequest,
    suite: Suite,
    stored: HeadStudy | None,
    donor: HeadStudy | None,
    progress: Progress,
    elsewhere: bool,
) -> tuple[ModelSpec, Checkpoint]:
    known = stored or donor
    if known and request.model in (None, known.model.name) and request.revision in (None, known.model.revision):
        checkpoint = known.model.find(progress)
        return replace(known.model, files_sha256=checkpoint.hash_files()), checkpoint
    name = request.model or (known.model.name if known else default_model(suite))
    if not request.model and not known and name == MULTILINGUAL_MODEL:
        note(f"The model is {name}, as the sentences do not look English. --model names another.")
    checkpoints.outline(name, request.revision)  # A mistyped name is refused before PyTorch is imported.
    for warning in examine(name, request.revision, elsewhere=elsewhere).warnings:
        note(warning)
    checkpoint = checkpoints.find(name, progress, request.revision)
    if donor and (changed := donor.model.difference(checkpoint)):
        raise HeadscopeError(
            f"The adapter of {donor.name!r} was trained on {donor.settings.model}, and the {changed} of "
            f"{checkpoint.name} are not the same.",
            Cure("Leave out --model or --adapter-from.", "Choose another judge."),
        )
    return ModelSpec.of(checkpoint, request.revision), checkpoint


def default_model(suite: Suite) -> str:
    return DEFAULT_MODEL if suite.looks_english else MULTILINGUAL_MODEL


def choose_judge(asked: str | None, checkpoint: Checkpoint, suite: Suite, borrowed: bool = False) -> tuple[str, str]:
    """The judge, and why, if it is not the paper's and nobody asked for it."""
    if borrowed:
        return "classifier", ""
    if asked is None and checkpoint.causal:
        return "likelihood", f"The judge is `likelihood`, as {checkpoint.name} reads from left to right."
    if asked is None and any(map(suite.is_design, suite.phenomena)):
        return "likelihood", f"The judge is `likelihood`, as {suite.title} has designs, and a classifier needs pairs."
    if asked is None and (count := suite.training_pairs()) < FEWEST_TO_TRAIN:
        return "cloze", (
            f"The judge is `cloze`, which needs no training, as {suite.title} has too few pairs to train a "
            f"classifier ({count:,} to spare, of {FEWEST_TO_TRAIN:,} needed)."
        )
    kind = judge_kind(judge := asked or "classifier")
    if kind.reads_both_ways and checkpoint.causal:
        raise HeadscopeError(
            f"{checkpoint.name} reads from left to right, and the {judge} judge needs a model that reads both ways.",
            Cure("Choose a model like BERT, or `--judge likelihood`.", "Choose a model like BERT, or another judge."),
        )
    if kind.trained:
        suite.require_pairs()
    if kind.trained and not suite.training_pairs():
        raise HeadscopeError(
            f"The suite {suite.name} has too few pairs to train a classifier.",
            Cure(
                "Choose `--judge cloze`, or borrow a classifier, as in `--adapter-from bert`.",
                "Choose a judge that needs no training, or borrow a classifier.",
            ),
        )
    return judge, ""


def _training(
    request: HeadsRequest, before: HeadSettings | None, suite: Suite, seed: int, judge: str
) -> dict[str, Any] | None:
    if not judge_kind(judge).trained:
        return None
    stored = before.training["recipe"] if before and before.training and not request.recipe else None
    recipe = stored or asdict(request.recipe or Recipe())
    return {"suite": suite.name, "suite_hash": suite.hash, "seed": seed, "recipe": recipe}


def _estimator(
    asked: str | Fast | Permutation | None, before: HeadSettings | None, game: Game, checkpoint: Checkpoint
) -> Fast | Permutation:
    if before and (asked in (None, before.method) or _agrees(asked, before.sampler)):
        return before.sampler
    return default_estimator(asked or "fast", game, checkpoint) if asked is None or isinstance(asked, str) else asked


def _agrees(asked: object, stored: Fast | Permutation) -> bool:
    """Whether all that was given of an estimator is as stored. Its defaults may have been others then."""
    defaults = vars(type(stored)())
    return type(asked) is type(stored) and all(
        value in (defaults[name], getattr(stored, name)) for name, value in vars(asked).items()
    )


def default_estimator(method: str, game: Game, checkpoint: Checkpoint) -> Fast | Permutation:
    if method == "fast" and game.is_papers:
        return fast.FOR_PAPER_CAUSAL if checkpoint.causal else fast.FOR_PAPER
    return ESTIMATORS[method]()
