"""What a study records about itself: all that is needed to repeat it."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from ..errors import HeadscopeError

FORMAT = 1


@dataclass(frozen=True)
class _Settings:
    """Everything that the numbers depend on. A study resumes only under equal settings."""

    model: str
    weights_sha256: str
    layers: int

    def differences(self, other: "_Settings") -> list[str]:
        if type(self) is not type(other):
            return ["kind"]
        return [name for name, value in vars(self).items() if value != getattr(other, name)]


@dataclass(frozen=True)
class Settings(_Settings):
    heads: int
    suite: str
    suite_hash: str
    paradigms: dict[str, str]
    """Each paradigm's phenomenon."""
    judge: str
    training: dict[str, Any] | None
    """The classifier's `recipe`, with its `seed`, and the `suite` that it was trained on and its `suite_hash`."""
    adapter_from: str | None
    method: str
    estimator: dict[str, Any]
    width: float
    seed: int

    @property
    def trains(self) -> bool:
        """Whether the study trains a classifier of its own."""
        return bool(self.training) and not self.adapter_from


@dataclass(frozen=True)
class ErasureSettings(_Settings):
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
    seed: int


KINDS: dict[str, type[Settings | ErasureSettings]] = {"heads": Settings, "erasure": ErasureSettings}


@dataclass(frozen=True)
class Manifest:
    settings: Settings | ErasureSettings
    revision: str | None
    cross_pruning: bool = False
    complete: bool = False
    libraries: dict[str, str] = field(default_factory=dict)
    hardware: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    kind: str = "heads"
    format: int = FORMAT

    def to_json(self) -> bytes:
        return (json.dumps(asdict(self), indent=1) + "\n").encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Manifest":
        fields = json.loads(content)
        if fields["format"] > FORMAT:
            raise HeadscopeError(
                f"This study has format {fields['format']}, and this Headscope reads up to {FORMAT}. Upgrade Headscope."
            )
        return cls(**fields | {"settings": KINDS[fields["kind"]](**fields["settings"])})
