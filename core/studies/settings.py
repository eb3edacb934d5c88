"""Everything that a study's numbers depend on. A study resumes only under equal settings."""

from dataclasses import dataclass
from typing import Any

from ..ablation import Game
from ..models.judges import JudgeKind, judge_kind
from ..shapley.fast import Fast
from ..shapley.permutation import Permutation

ESTIMATORS: dict[str, type[Fast | Permutation]] = {"fast": Fast, "permutation": Permutation}


@dataclass(frozen=True)
class Settings:
    model: str
    revision: str | None
    """The branch, tag or commit that was asked for, if any."""
    weights_sha256: str
    files_sha256: str | None
    """Of the model's configuration and tokenizer. Version 0.1.0 did not record it."""
    layers: int
    seed: int

    def differences(self, other: Settings) -> list[str]:
        if type(self) is not type(other):
            return ["kind"]
        found = [name for name, value in vars(self).items() if value != getattr(other, name)]
        return [name for name in found if name != "files_sha256" or (self.files_sha256 and other.files_sha256)]


@dataclass(frozen=True)
class HeadSettings(Settings):
    heads: int
    suite: str
    suite_hash: str
    own_suite: bool
    """Whether the suite is the user's, of which the study keeps a copy."""
    paradigms: dict[str, str]
    """Each paradigm's phenomenon."""
    judge: str
    training: dict[str, Any] | None
    """The classifier's `recipe`, with its `seed`, and the `suite` that it was trained on and its `suite_hash`."""
    adapter_from: str | None
    method: str
    estimator: dict[str, Any]
    width: float | None
    off: str
    halves: str = "by-sentence"
    """How a small paradigm is halved. Version 0.1.0 went `by-place`, whatever sentences its pairs shared."""

    @property
    def game(self) -> Game:
        return Game(self.width, self.off)

    @property
    def judge_kind(self) -> JudgeKind:
        return judge_kind(self.judge)

    @property
    def sampler(self) -> Fast | Permutation:
        return ESTIMATORS[self.method](**self.estimator)

    @property
    def trains(self) -> bool:
        """Whether the study trains a classifier of its own."""
        return bool(self.training) and not self.adapter_from


@dataclass(frozen=True)
class ErasureSettings(Settings):
    labels: list[str]
    """What each of the model's outputs means."""
    treebank: str
    treebank_hash: str
    concept: str
    probed: list[int]
    """The layers."""
    classifiers: int
    penalty: float
    strength: float
    sweeps: list[dict[str, Any]]
    """Each scores the first `pairs` of a `task` under some `erasers` at some `layers`."""

    @property
    def pairs(self) -> dict[str, int]:
        """How many of each task are scored."""
        tasks = dict.fromkeys(sweep["task"] for sweep in self.sweeps)
        return {task: max(sweep["pairs"] for sweep in self.sweeps if sweep["task"] == task) for task in tasks}


KINDS: dict[str, type[Settings]] = {"heads": HeadSettings, "erasure": ErasureSettings}
