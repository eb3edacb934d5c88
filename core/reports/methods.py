"""A study's method in words."""

from pathlib import PurePath

from ..data import nli
from ..data.suites import title_of
from ..data.treebank import EWT, Concept
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.study import Study


def model_name(study: Study) -> str:
    """Without the folders, which are the owner's business."""
    model = study.model
    return model.name if model.commit else PurePath(model.name).name


def judged_by(study: HeadStudy | ErasureStudy) -> str:
    """What was judged how, for a figure's caption."""
    name = PurePath(study.model.name).name + (f" at {study.model.revision}" if study.model.revision else "")
    if isinstance(study, ErasureStudy):
        return name
    if training := study.settings.training:
        return f"{name}, fine-tuned on {title_of(training['suite'])}"
    return f"{name}, {study.settings.judge_kind.by}"


def paragraph(study: HeadStudy | ErasureStudy) -> str:
    manifest, model = study.manifest, study.model
    commit = f", commit {model.commit[:8]}" if model.commit else ""
    libraries = ", ".join(f"{name} {version}" for name, version in manifest.libraries.items())
    return (
        f"The model was {model_name(study)}{commit} (weights' SHA-256 {model.weights_sha256[:12]}). "
        f"{_heads(study) if isinstance(study, HeadStudy) else _erasure(study)} Layers and heads count from 0, and the "
        f"seed was {study.settings.seed}. It was computed with {libraries}, on {'; '.join(manifest.hardware)}."
    )


def _heads(study: HeadStudy) -> str:
    settings, game = study.settings, study.settings.game
    judge = settings.judge_kind.method
    if settings.training:
        recipe = settings.training["recipe"]
        pairing = (
            "For attribution, as in training, each good sentence met another pair's bad one, in one order. Pruning was "
            "scored on true minimal pairs, in both orders except where a figure is called one-order."
            if game.is_papers
            else "Attribution and pruning used true minimal pairs, and the mean margin of both orders."
        )
        judge = (
            f"It was fine-tuned on {title_of(settings.training['suite'])} to pick the grammatical one of two sentences "
            f"(LoRA of rank {recipe['rank']} on queries and values, learning rate {recipe['learning_rate']}, batch "
            f"{recipe['batch']}, seed {settings.training['seed']}). {judge} {pairing}"
        )
    credit = "the mean margin"
    if game.is_papers:
        credit = f"accuracy smoothed by a sigmoid of width {game.width:g}" if game.width else "accuracy"
    estimator = {
        "fast": "first-order guesses under a random mask for each pair, corrected by switching heads for real",
        "permutation": "truncated permutation walks",
    }[settings.method]
    details = ", ".join(f"{name} {value}" for name, value in settings.estimator.items() if value is not None)
    off = "zero" if game.off == "zero" else "its mean output for that kind of token"
    return (
        f"{judge} For {len(settings.paradigms)} paradigms of {title_of(settings.suite)}, each of the {study.grid.size} "
        "attention heads was given its Shapley head value (after Fekete and Bjerva): its mean marginal contribution "
        f"to {credit}, over sets of at least half of the heads. Values were estimated by {estimator} ({details}). "
        f"A head that was off gave {off}. No heads were scored on the pairs that chose them."
    )


def _erasure(study: ErasureStudy) -> str:
    settings, nouns = study.settings, study.table("nouns").iloc[0]
    treebank = "UD English EWT" if settings.treebank == EWT else PurePath(settings.treebank).name
    sweeps = "; ".join(
        f"{', '.join(sweep['erasers'])} at {len(sweep['layers'])} layers on {sweep['pairs']:,} pairs of "
        f"{nli.TASKS[sweep['task']]}"
        for sweep in settings.sweeps
    )
    return (
        f"After Shah, {settings.classifiers} logistic regressions were fitted in turn at each of "
        f"{len(settings.probed)} layers to tell {' from '.join(Concept(settings.concept).classes)} nouns in "
        f"{treebank}, each in the nullspace of those before (INLP). They read each noun's first sub-word, and were "
        f"trained on {nouns['training']:,} nouns and tested on {nouns['held_out']:,} from other sentences, with "
        "balanced classes. One layer's output at a time was then edited at every token, and the model scored on "
        f"seeded samples: {sweeps or 'none'}. Intervals are paired 95% intervals of the change in accuracy."
    )
