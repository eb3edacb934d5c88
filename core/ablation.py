"""Which parts of a model are off, and the rule by which heads get credit."""

import math
from dataclasses import dataclass

from .errors import Cure, HeadscopeError, unknown
from .heads import Mask

HEADS, NEURONS = "heads", "neurons"
WAYS_OFF = {"mean": "their mean output", "zero": "zero"}
"""What parts give when they are off."""
GAMES = ("margin", "paper")
PAPER_WIDTH = 1.0


def _check_off(off: str) -> None:
    if off not in WAYS_OFF:
        raise unknown("way to switch parts off", off, WAYS_OFF)


@dataclass(frozen=True)
class Ablation:
    """Parts that are off, and what they give instead. Parts of each kind are numbered layer by layer."""

    heads: Mask = ()
    neurons: Mask = ()
    off: str = "mean"

    def __post_init__(self) -> None:
        _check_off(self.off)

    @property
    def masks(self) -> dict[str, Mask]:
        return {HEADS: self.heads, NEURONS: self.neurons}

    @property
    def is_empty(self) -> bool:
        return not any(self.masks.values())


@dataclass(frozen=True)
class Game:
    """What a head gets credit for.

    In the `margin` game that is the mean margin on true minimal pairs, which a classifier sees in both orders. In the
    `paper` game it is accuracy, smoothed by a sigmoid of some `width`. There a classifier sees one order, and each good
    sentence meets another pair's bad one.
    """

    width: float | None = None
    """None in the `margin` game. At 0, accuracy is not smoothed."""
    off: str = "mean"

    def __post_init__(self) -> None:
        _check_off(self.off)
        if self.width is not None and not 0 <= self.width < math.inf:
            raise HeadscopeError(f"The width must be 0 (the paper's hard accuracy) or more, not {self.width}.")

    @classmethod
    def named(cls, name: str | None = None, width: float | None = None, off: str | None = None) -> Game:
        """Whatever is left out takes its default. Giving a width selects the paper's game."""
        if name is not None and name not in GAMES:
            raise unknown("game", name, GAMES)
        if name == "margin" and width is not None:
            raise HeadscopeError(
                "A width smooths accuracy, which only the paper's game gives credit for.",
                Cure("Leave out --width, or choose --game paper.", "Choose the paper's game."),
            )
        if name == "paper" or width is not None:
            return cls(PAPER_WIDTH if width is None else float(width), off or "zero")
        return cls(None, off or "mean")

    @property
    def is_papers(self) -> bool:
        return self.width is not None

    @property
    def name(self) -> str:
        return "paper" if self.is_papers else "margin"

    @property
    def label(self) -> str:
        """A head's value with its unit, for axes and colour bars."""
        if self.width is None:
            return "Margin added (nats)"
        return "Smoothed accuracy added" if self.width else "Accuracy added"
