"""How the pair classifier is trained."""

from dataclasses import dataclass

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

    def steps_for(self, pairs: int) -> int:
        return self.steps or max(pairs // self.batch, FEWEST_STEPS)

    def rate(self, step: int, steps: int) -> float:
        return self.learning_rate * min((step + 1) / self.warm_up, 1.0, (steps - step) / (self.decay_share * steps))
