"""The studies in `cache/`, and how each is made."""

from pathlib import Path
from typing import Any

from .. import paths
from ..errors import unknown
from ..shapley.fast import Fast
from ..store.study import Study

PLAINER = Fast(first_layer=False, balance=1)
"""With this the encoders' maps were made. The default estimator has less bias in the lowest layers."""
RECIPES: dict[str, dict[str, Any]] = {
    "bert": {"model": "google-bert/bert-base-cased", "seed": 0, "method": PLAINER, "cross_pruning": True},
    "bert-seed2": {"model": "google-bert/bert-base-cased", "seed": 2, "method": PLAINER},
    "roberta": {"model": "FacebookAI/roberta-base", "seed": 0, "method": PLAINER, "cross_pruning": True},
    "gpt2": {"model": "openai-community/gpt2", "seed": 0, "judge": "likelihood"},
}
SUBJECTHOOD = "subjecthood"
NAMES = (*RECIPES, SUBJECTHOOD)


def subjecthood() -> dict[str, Any]:
    """The default study, and samples for the other erasers and for HANS's other subcases."""
    from ..erasure.erasers import DEFAULT_ERASERS, ERASERS
    from .erase_plan import Sweep

    others = [name for name in ERASERS if name not in DEFAULT_ERASERS]
    controls = Sweep("hans", 28 * 40, DEFAULT_ERASERS, range(2, 24, 3))
    return {"extra": [Sweep("hans-passive", 400, others), Sweep("mnli", 200, others), controls]}


def rebuild(name: str, into: Path = paths.BUNDLED) -> Study:
    """Make a bundled study from scratch, or finish it, in the folder `into / name`."""
    if name not in NAMES:
        raise unknown("bundled study", name, NAMES)
    from . import attribute, erase, erase_plan, lab, lesson, plan

    if name == SUBJECTHOOD:
        return erase.Erasing(Study(into / name), erase_plan.plan(**subjecthood()), True).run(rebuilding=True)
    study = attribute.Attributing(Study(into / name), plan.plan(**RECIPES[name]), True).run(rebuilding=True)
    if name == lesson.STUDY:
        with study.locked():
            lesson.record_coalitions(lab.shared_lab(), study)
    return study
