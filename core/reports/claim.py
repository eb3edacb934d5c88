"""A paper's claim beside this run's figure. The verdict follows from the rule that is shown with it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    here: str
    rule: str
    holds: bool

    @property
    def verdict(self) -> str:
        return "Holds" if self.holds else "Does not hold"
