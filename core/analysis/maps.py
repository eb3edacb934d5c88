"""Maps of head values, and what can be read from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..heads import Grid, Mask, as_mask

Z = 1.96
"""Standard errors to each side of a 95% interval."""
TOP = 10
"""The paper prunes each paradigm's ten strongest heads."""


@dataclass(frozen=True)
class HeadMap:
    grid: Grid
    values: Floats
    se: Floats

    @property
    def clear(self) -> Bools:
        """The heads whose interval leaves out zero."""
        return np.asarray(np.abs(self.values) > Z * self.se)

    @property
    def ranking(self) -> Ints:
        return np.argsort(-self.values, kind="stable")

    def top(self, n: int = TOP) -> Mask:
        return as_mask(self.ranking[:n])

    def bottom(self, n: int) -> Mask:
        return as_mask(self.ranking[::-1][:n])

    def frame(self) -> pd.DataFrame:
        layer, head = np.divmod(np.arange(self.grid.size), self.grid.heads)
        return pd.DataFrame({"layer": layer, "head": head, "value": self.values, "se": self.se})


@dataclass(frozen=True, eq=False)
class Maps:
    """One map for each paradigm: `values` and `se` are `[paradigms, heads]`."""

    grid: Grid
    phenomena: dict[str, str]
    values: Floats
    se: Floats

    @property
    def paradigms(self) -> list[str]:
        return list(self.phenomena)

    def members(self, topic: str) -> list[str]:
        """A paradigm itself, or the paradigms of a phenomenon."""
        return [topic] if topic in self.phenomena else [name for name, of in self.phenomena.items() if of == topic]

    def only(self, paradigms: Sequence[str]) -> Maps:
        rows = [self.paradigms.index(name) for name in paradigms]
        return Maps(self.grid, {name: self.phenomena[name] for name in paradigms}, self.values[rows], self.se[rows])

    def weights(self, paradigms: Sequence[str], special: bool = False) -> Floats:
        """Each paradigm's weight in the mean map of some.

        With `special`, the mean map of all the others is taken away, scaled by least squares to fit.
        """
        inside = np.isin(self.paradigms, paradigms)
        own, others = inside / inside.sum(), ~inside / max(int((~inside).sum()), 1)
        common = others @ self.values
        fit = float(own @ self.values @ common) / (float(common @ common) or 1.0)
        return np.asarray(own - special * max(fit, 0.0) * others)

    def combined(self, weights: Floats) -> HeadMap:
        return HeadMap(self.grid, weights @ self.values, np.sqrt(weights**2 @ self.se**2))

    def mean(self, paradigms: Sequence[str]) -> HeadMap:
        return self.combined(self.weights(paradigms))

    def special(self, paradigms: Sequence[str]) -> HeadMap:
        return self.combined(self.weights(paradigms, special=True))

    def reliance(self, head: int) -> pd.DataFrame:
        """One head's value, and its rank among the heads, in each paradigm; the most reliant first."""
        frame = pd.DataFrame(
            {
                "paradigm": self.paradigms,
                "phenomenon": list(self.phenomena.values()),
                "value": self.values[:, head],
                "se": self.se[:, head],
                "rank": (self.values > self.values[:, [head]]).sum(1) + 1,
            }
        )
        return frame.sort_values("value", ascending=False, kind="stable", ignore_index=True)


def held_in_both(one: HeadMap, other: HeadMap) -> Mask:
    """The heads that two training runs both put in their top ten, and clearly above zero."""
    shared = set(one.top()) & set(other.top())
    return as_mask(head for head in shared if all(each.clear[head] and each.values[head] > 0 for each in (one, other)))


def correlations(one: Floats, other: Floats) -> Floats:
    """Pearson's r along the last axis; 0 for a constant map."""
    a, b = (unit_length(each - each.mean(-1, keepdims=True)) for each in (one, other))
    return np.asarray((a * b).sum(-1))


def unit_length(rows: Floats) -> Floats:
    length = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.where(length > 1e-12, length, 1))
