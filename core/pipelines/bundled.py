"""The studies in `cache/`, and how each is made."""

from pathlib import Path
from typing import Any

from .. import paths
from ..errors import unknown
from ..store.study import Study

RECIPES: dict[str, dict[str, Any]] = {
    "bert": {"model": "google-bert/bert-base-cased", "seed": 0, "cross_pruning": True},
    "bert-seed2": {"model": "google-bert/bert-base-cased", "seed": 2},
    "roberta": {"model": "FacebookAI/roberta-base", "seed": 0, "cross_pruning": True},
}


def rebuild(name: str, into: Path = paths.BUNDLED) -> Study:
    """Make a bundled study from scratch, or finish it, in the folder `into / name`."""
    from .attribute import run
    from .plan import plan

    if name not in RECIPES:
        raise unknown("bundled study", name, RECIPES)
    return run(Study(into / name), plan(**RECIPES[name]))
