"""A study's method in words, and whom it owes."""

from pathlib import PurePath

from ..data import nli
from ..data.suites import title_of
from ..data.treebank import EWT, Concept
from ..store.study import Study

PAPERS = [
    "Marcell Fekete and Johannes Bjerva. Linguistically Grounded Analysis of Language Models using Shapley Head "
    "Values.",
    "Ishan Shah. Do large language models use grammar to solve natural language tasks? The University of Texas at "
    "Austin.",
]
CORPORA = {
    "blimp": "BLiMP: Warstadt, Parrish, Liu, Mohananey, Peng, Wang and Bowman (2020). CC BY 4.0.",
    EWT: "Universal Dependencies English EWT r2.16: Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer and Manning "
    "(2014), and UD contributors. Annotations under CC BY-SA 4.0.",
    "mnli": "MultiNLI: Williams, Nangia and Bowman (2018), in the GLUE layout of Wang et al. (2019).",
    "hans": "HANS: McCoy, Pavlick and Linzen (2019). MIT licence.",
}


def model_name(study: Study) -> str:
    """Without the folders, which are the owner's business."""
    model = study.manifest.settings.model
    return model if study.manifest.revision else PurePath(model).name


def judged_by(study: Study) -> str:
    """What was judged how, for a figure's caption."""
    name = PurePath(study.manifest.settings.model).name
    if study.manifest.kind == "erasure":
        return name
    training = study.settings.training
    return f"{name}, fine-tuned on {title_of(training['suite'])}" if training else f"{name}, by likelihood"


def paragraph(study: Study) -> str:
    manifest = study.manifest
    revision = f", revision {manifest.revision[:8]}" if manifest.revision else ""
    libraries = ", ".join(f"{name} {version}" for name, version in manifest.libraries.items())
    return (
        f"The model was {model_name(study)}{revision} (weights' SHA-256 {manifest.settings.weights_sha256[:12]}). "
        f"{_heads(study) if manifest.kind == 'heads' else _erasure(study)} Layers and heads count from 0, and the seed "
        f"was {manifest.settings.seed}. It was computed with {libraries}, on {'; '.join(manifest.hardware)}."
    )


def _heads(study: Study) -> str:
    settings = study.settings
    judge = (
        "A pair's margin was the untouched model's log-probability of the grammatical sentence less that of the "
        "ungrammatical one (for a masked model, the pseudo-log-likelihood, with the rest of each word masked too)."
    )
    if settings.training:
        recipe = settings.training["recipe"]
        judge = (
            f"It was fine-tuned on {title_of(settings.training['suite'])} to pick the grammatical one of two sentences "
            f"(LoRA of rank {recipe['rank']} on queries and values, learning rate {recipe['learning_rate']}, batch "
            f"{recipe['batch']}, seed {settings.training['seed']}). For training and attribution each good sentence "
            "met another pair's bad one; pruning was scored on true minimal pairs."
        )
    accuracy = f"accuracy smoothed by a sigmoid of width {settings.width:g}" if settings.width else "accuracy"
    estimator = {
        "fast": "first-order guesses under per-pair random masks, corrected by real flips",
        "permutation": "truncated permutation walks",
    }[settings.method]
    details = ", ".join(f"{name} {value}" for name, value in settings.estimator.items())
    return (
        f"{judge} For {len(settings.paradigms)} paradigms of {title_of(settings.suite)}, each of the {study.grid.size} "
        "attention heads was given its Shapley head value (after Fekete and Bjerva): its mean marginal contribution "
        f"to {accuracy}, over sets of at least half of the heads. Values were estimated by {estimator} ({details}). "
        "Heads were switched off by zeroing their output, and never scored on the pairs that chose them."
    )


def _erasure(study: Study) -> str:
    settings, nouns = study.erasure, study.table("nouns").iloc[0]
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


def references(study: Study) -> list[str]:
    if study.manifest.kind == "heads":
        used = {study.settings.suite, (study.settings.training or {}).get("suite")}
    else:
        used = {study.erasure.treebank, *(sweep["task"].removesuffix("-passive") for sweep in study.erasure.sweeps)}
    return PAPERS + [credit for name, credit in CORPORA.items() if name in used]
