"""A lesion, with all that was measured about it. It holds numbers and names, and no sentence."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ..ablation import HEADS, Ablation
from ..data.topics import Topic
from ..errors import HeadscopeError
from ..heads import Mask, as_mask
from .verdict import Change, Verdict, verdict


@dataclass(frozen=True)
class Dose:
    """The model with so many parts off. What could not be measured is None."""

    size: int
    target: float
    others: float | None
    """The mean accuracy of the other phenomena, each of which counts equally."""
    perplexity: float | None
    contrast: float | None
    """On the probe, in nats."""


@dataclass(frozen=True)
class Score:
    """Accuracy on some pairs, in the whole model and with the full dose."""

    name: str
    pairs: int
    baseline: float
    pruned: float


@dataclass(frozen=True)
class Lesion:
    name: str
    topic: Topic
    kind: str
    """`neurons` or `heads`."""
    shape: tuple[int, int]
    """The model's layers, and how many such parts each has."""
    off: str
    parts: tuple[int, ...]
    """Numbered layer by layer, in the order of their choice. A smaller dose is a beginning of this list."""
    most: int
    """The size that the search was allowed."""
    spared: tuple[str, ...]
    """The phenomena that the search was told to spare."""
    spared_are_borrowed: bool
    """They are the starter suite's, as the study's own suite has no other phenomenon."""
    text: Literal["ordinary", "own"] | None
    """What fluency was spared and measured on: ordinary English, or the suite's sentences. A classifier has none."""
    doses: tuple[Dose, ...]
    """From none of the parts to all."""
    paradigms: tuple[Score, ...]
    """The target's."""
    phenomena: tuple[Score, ...]
    """The other phenomena."""
    relatives: Score | None
    """Where the target is a paradigm: the rest of its phenomenon."""
    random: Dose
    """As many random parts from the same layers."""
    starter: Score | None
    """The target's pairs in the starter suite."""

    @property
    def size(self) -> int:
        return len(self.parts)

    def change(self, figure: Literal["others", "perplexity", "contrast"]) -> Change | None:
        before, after = getattr(self.doses[0], figure), getattr(self.doses[-1], figure)
        return None if before is None else Change(before, after)

    @property
    def accuracy(self) -> Change:
        return Change(self.doses[0].target, self.doses[-1].target)

    @property
    def verdict(self) -> Verdict:
        return verdict(self.accuracy, self.change("others"), self.change("perplexity"), self.change("contrast"))

    def dose(self, size: int | None = None) -> tuple[int, ...]:
        """The first so many parts, or all."""
        if size is not None and not 0 <= size <= self.size:
            raise HeadscopeError(
                f"The lesion {self.name} has {self.size} {self.kind}, so {size} cannot be switched off."
            )
        return self.parts[:size]

    def ablation(self, size: int | None = None, heads: Mask = ()) -> Ablation:
        """With these `heads` off as well."""
        if self.kind == HEADS:
            return Ablation(as_mask([*self.dose(size), *heads]), off=self.off)
        return Ablation(heads, as_mask(self.dose(size)), self.off)

    def part_names(self, size: int | None = None) -> list[str]:
        """Such as `8.10` for a head, and `8:1532` for a neuron."""
        pattern = "{}.{}" if self.kind == HEADS else "{}:{}"
        return [pattern.format(*divmod(part, self.shape[1])) for part in self.dose(size)]

    def per_layer(self, size: int | None = None) -> list[int]:
        layers = [part // self.shape[1] for part in self.dose(size)]
        return [layers.count(layer) for layer in range(self.shape[0])]

    def to_json(self) -> bytes:
        return (json.dumps(asdict(self)) + "\n").encode()

    @classmethod
    def from_json(cls, content: bytes) -> Lesion:
        fields: dict[str, Any] = json.loads(content)
        fields |= {name: tuple(fields[name]) for name in ("shape", "parts", "spared")}
        fields |= {name: tuple(Score(**each) for each in fields[name]) for name in ("paradigms", "phenomena")}
        fields |= {name: Score(**fields[name]) for name in ("relatives", "starter") if fields[name]}
        fields |= {"topic": Topic(**fields["topic"]), "random": Dose(**fields["random"])}
        fields["doses"] = tuple(Dose(**each) for each in fields["doses"])
        return cls(**fields)
