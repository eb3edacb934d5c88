"""How the pair classifier is trained."""

from dataclasses import dataclass

from ..checks import check_between, check_count

FEWEST_STEPS = 1000
"""Accuracy stays at chance for the first few hundred."""


@dataclass(frozen=True)
class Recipe:
    """The defaults are gentle on purpose: a higher learning rate makes the maps depend on the seed."""

    rank: int = 16
    alpha: int = 16
    dropout: float = 0.1
    learning_rate: float = 1.5e-4
    batch: int = 32
    warm_up: int = 30
    decay_share: float = 0.6
    steps: int | None = None
    """Unless given: one epoch, but no fewer than `FEWEST_STEPS`."""

    def __post_init__(self) -> None:
        for name in ("rank", "alpha", "warm_up"):
            check_count(f"The recipe's `{name}`", getattr(self, name))
        check_count("The recipe's `batch`", self.batch, least=2)
        check_count("The recipe's `steps`", 1 if self.steps is None else self.steps)
        check_between("The recipe's `dropout`", self.dropout, 0, 0.99)
        check_between("The recipe's `learning_rate`", self.learning_rate, 1e-12, 1)
        check_between("The recipe's `decay_share`", self.decay_share, 1e-6, 1)

    def steps_for(self, pairs: int) -> int:
        return self.steps or max(pairs // self.batch, FEWEST_STEPS)

    def rate(self, step: int, steps: int) -> float:
        return self.learning_rate * min((step + 1) / self.warm_up, 1.0, (steps - step) / (self.decay_share * steps))
