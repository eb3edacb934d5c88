"""How each study in `cache/` is made."""

from dataclasses import replace
from pathlib import Path

from ..erasure.erasers import DEFAULT_ERASERS, ERASERS
from ..errors import unknown
from ..progress import Progress
from ..shapley.fast import FOR_PAPER
from ..studies.bundled import LESSON, SUBJECTHOOD
from ..studies.library import Library
from ..studies.study import Study
from .requests import ErasureRequest, HeadsRequest, Sweep
lazy from . import lesions, run

BERT, ROBERTA = "google-bert/bert-base-cased", "FacebookAI/roberta-base"
UNCORRECTED = replace(FOR_PAPER, first_layer=False, balance=1, flips_per_sample=1e6)
"""BERT's lowest layers need no more correction than this for its values to add up. RoBERTa's need it all."""
_OTHER_ERASERS = [name for name in ERASERS if name not in DEFAULT_ERASERS]
_REQUESTS: list[HeadsRequest | ErasureRequest] = [
    HeadsRequest("gpt2", "openai-community/gpt2", judge="likelihood", cross_pruning=True),
    HeadsRequest("bert-mlm", BERT, judge="cloze", cross_pruning=True),
    HeadsRequest("mbert", "google-bert/bert-base-multilingual-cased", suite="multilingual", judge="cloze"),
    HeadsRequest("bert", BERT, judge="classifier", seed=0, cross_pruning=True),
    HeadsRequest("bert-seed2", BERT, judge="classifier", seed=2),
    HeadsRequest("roberta", ROBERTA, judge="classifier", seed=0, cross_pruning=True),
    HeadsRequest("bert-paper", BERT, judge="classifier", game="paper", method=UNCORRECTED, seed=0),
    HeadsRequest("bert-paper-seed2", BERT, judge="classifier", game="paper", method=UNCORRECTED, seed=2),
    HeadsRequest("roberta-paper", ROBERTA, judge="classifier", game="paper", seed=0, cross_pruning=True),
    # The default study, and samples for the other erasers and for HANS's other subcases.
    ErasureRequest(
        SUBJECTHOOD,
        extra=[
            Sweep("hans-passive", 400, _OTHER_ERASERS),
            Sweep("mnli", 200, _OTHER_ERASERS),
            Sweep("hans", 28 * 40, DEFAULT_ERASERS, range(2, 24, 3)),
        ],
    ),
]
WITH_LESIONS = ("gpt2", "bert-mlm")
RECIPES = {request.name: request for request in _REQUESTS}


def rebuild(name: str, library: Library, into: Path, progress: Progress = True) -> Study:
    """Make a bundled study from scratch, or finish or mend it, in the folder `into / name`."""
    if name not in RECIPES:
        raise unknown("bundled study", name, RECIPES)
    # As a plain folder, since a bundled study refuses to be changed.
    request, place = RECIPES[name], Study(name, into / name)
    if isinstance(request, ErasureRequest):
        return run.erase(request, place, progress)
    study = run.attribute(
        request, library, place, progress, optional=("coalitions", "profile") if name == LESSON else ("profile",)
    )
    if name in WITH_LESIONS:
        lesions.of_every_phenomenon(study, progress)
    return study
