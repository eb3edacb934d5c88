"""Head names. `8.10` is layer 8, head 10; it is text, and never the number 8.1."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .arrays import Bools
from .errors import HeadscopeError

type Mask = tuple[int, ...]
"""The heads that are switched off, as sorted positions in a map that is read layer by layer."""

NO_HEADS: Mask = ()


def as_mask(heads: Iterable[int]) -> Mask:
    return tuple(sorted({int(head) for head in heads}))


def listed(names: str | Iterable[str]) -> list[str]:
    """The names in a list such as `8.8, 11.4`."""
    return re.findall(r"[^\s,;\[\]]+", names) if isinstance(names, str) else list(names)


def parse_neuron(name: str, layers: int, per_layer: int) -> tuple[int, int]:
    """`8:1532` is layer 8, neuron 1532."""
    match = re.fullmatch(r"\[?(\d{1,4}):(\d{1,6})\]?", str(name))
    if not match or int(match[1]) >= layers or int(match[2]) >= per_layer:
        raise HeadscopeError(
            f"There is no neuron {str(name)[:20]!r}.",
            f"Write layer:number, with a layer from 0 to {layers - 1} and a number from 0 to {per_layer - 1}.",
        )
    return int(match[1]), int(match[2])


@dataclass(frozen=True)
class Grid:
    """A model's heads."""

    layers: int
    heads: int

    @property
    def size(self) -> int:
        return self.layers * self.heads

    def name(self, head: int) -> str:
        return "{}.{}".format(*divmod(int(head), self.heads))

    def names(self, heads: Iterable[int]) -> list[str]:
        return [self.name(head) for head in heads]

    def parse(self, names: str | Iterable[str]) -> Mask:
        """Read a list such as `8.8, 11.4`."""
        heads = []
        for name in listed(names):
            if not isinstance(name, str):
                raise HeadscopeError(f"Give heads as text, such as '8.10': the number {name!r} could be two heads.")
            match = re.fullmatch(r"(\d{1,4})\.(\d{1,4})", name)
            if not match or int(match[1]) >= self.layers or int(match[2]) >= self.heads:
                raise HeadscopeError(
                    f"There is no head {name[:20]!r}. Write layer.head, such as {self.name(self.size - 1)}, "
                    f"with a layer from 0 to {self.layers - 1} and a head from 0 to {self.heads - 1}."
                )
            heads.append(int(match[1]) * self.heads + int(match[2]))
        return as_mask(heads)

    def count(self, n: int) -> int:
        """Check a number of heads."""
        if not 0 <= n <= self.size:
            raise HeadscopeError(f"The model has {self.size} heads, so {n} cannot be switched off.")
        return n

    def on(self, masks: Iterable[Mask]) -> Bools:
        """`[masks, heads]`: which heads each mask leaves on."""
        listed = list(masks)
        on = np.ones((len(listed), self.size), bool)
        for row, mask in zip(on, listed, strict=True):
            row[list(mask)] = False
        return on
