"""What a user asks to have made. The command line, Python, forms and jobs all hand down one of these values.

None, or an empty list, stands for an option that was left out. It takes the value that the study has stored, if there
is one of that name, and otherwise its default.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

lazy import pandas as pd

from ..data.suites import OwnSuite, Suite
from ..erasure.erasers import DEFAULT_ERASERS
from ..errors import HeadscopeError
from ..models.recipe import Recipe
from ..shapley.fast import Fast
from ..shapley.permutation import Permutation


@dataclass(frozen=True)
class HeadsRequest:
    name: str
    model: str | None = None
    revision: str | None = None
    suite: str | Path | Suite | None = None
    paradigms: Sequence[str] = ()
    judge: str | None = None
    adapter_from: str | None = None
    game: str | None = None
    width: float | None = None
    off: str | None = None
    method: str | Fast | Permutation | None = None
    seed: int | None = None
    recipe: Recipe | None = None
    cross_pruning: bool = False


@dataclass(frozen=True)
class Sweep:
    """The first `pairs` of a task, under each of some erasers at each of some layers (default: all that are probed)."""

    task: str
    pairs: int
    erasers: Sequence[str]
    layers: Sequence[int] | None = None


@dataclass(frozen=True)
class ErasureRequest:
    """Here an option that is left out always takes its default."""

    name: str
    model: str = "FacebookAI/roberta-large-mnli"
    labels: Sequence[str] = ()
    treebank: str = "ewt"
    concept: str = "subjecthood"
    layers: Sequence[int] | None = None
    erasers: Sequence[str] = DEFAULT_ERASERS
    tasks: Sequence[str] = ("hans-passive", "mnli")
    limit: int = 2000
    classifiers: int = 30
    strength: float = 1.0
    seed: int = 0
    extra: Sequence[Sweep] = ()


@dataclass(frozen=True)
class Resume:
    """Finish or mend a study by its stored settings."""

    name: str


@dataclass(frozen=True)
class CrossPrune:
    """Add cross-pruning to `source`, under `name`. That is a copy's if the source is bundled."""

    name: str
    source: str


@dataclass(frozen=True)
class Retrain:
    """Make a sibling of `source`: the same in all but its seed."""

    name: str
    source: str


@dataclass(frozen=True)
class Profile:
    """Store what the attention of a study's heads follows in a treebank."""

    name: str
    treebank: str


Request = Profile | HeadsRequest | ErasureRequest | Resume | CrossPrune | Retrain
_TYPES = {kind.__name__: kind for kind in (*get_args(Request), Sweep, Fast, Permutation, Recipe)}


def as_json(value: object) -> Any:
    """A request as a job stores it. The user's own suite leaves only its name here."""
    if type(value) in _TYPES.values():
        return {"type": type(value).__name__} | {name: as_json(each) for name, each in vars(value).items()}
    if isinstance(value, OwnSuite):
        return {"type": "OwnSuite", "name": value.name}
    if isinstance(value, Suite):
        return value.name
    if isinstance(value, list | tuple | range):
        return [as_json(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def from_json(stored: Any, pairs: pd.DataFrame | None) -> Any:
    if isinstance(stored, list):
        return tuple(from_json(each, pairs) for each in stored)
    if not isinstance(stored, dict):
        return stored
    fields = {name: from_json(each, pairs) for name, each in stored.items() if name != "type"}
    if stored.get("type") == "OwnSuite" and pairs is not None:
        return OwnSuite(fields["name"], pairs)
    if stored.get("type") not in _TYPES:
        raise HeadscopeError(
            "This job's request cannot be read.", "Dismiss the job, and resume or start the study again."
        )
    return _TYPES[stored["type"]](**fields)
