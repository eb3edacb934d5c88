"""Gates on a model's parts. They are arguments and not state, so one model serves many threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

import numpy as np
import torch
from torch import Tensor

from ..arrays import Bools, Floats, Ints

TOKEN_KINDS = ("word", "start", "separator", "mask")
"""A part that is off gives its mean output for the kind of token. Special tokens are far from any word's mean."""


def token_kinds(ids: Ints, specials: Mapping[str, int]) -> Ints:
    """Each token's place in `TOKEN_KINDS`. A token that both starts and ends a text counts as a start."""
    kinds = np.zeros(len(ids), int)
    for name, kind in (("eos", 2), ("sep", 2), ("bos", 1), ("cls", 1), ("mask", 3)):
        kinds[ids == specials.get(name, -1)] = kind
    return kinds


@dataclass(frozen=True, eq=False)
class Means:
    """For each kind of part, its mean outputs `[layers, kinds of token, parts, size]`. A neuron has size 1."""

    arrays: Mapping[str, Floats]
    _tensors: dict[tuple[str, str], Tensor] = field(default_factory=dict)

    @cached_property
    def key(self) -> bytes:
        return sha256(b"".join(self.arrays[kind].tobytes() for kind in sorted(self.arrays))).digest()

    def of(self, kind: str, layer: int, like: Tensor) -> Tensor:
        """`[kinds of token, parts, size]`, on the device and in the precision of `like`."""
        if (key := (kind, str(like.device))) not in self._tensors:
            self._tensors[key] = torch.tensor(self.arrays[kind], device=like.device)
        return self._tensors[key][layer].to(like.dtype)


@dataclass(frozen=True)
class Gates:
    on: Mapping[str, Bools]
    """For each kind of part, `[rows, layers, parts]`. All parts of a kind that is not here are on."""
    means: Means | None = None
    """What parts give when they are off, if not zero."""
    traced: Mapping[str, Sequence[Tensor]] = field(default_factory=dict)
    """For the kinds whose gradients are wanted, the same as `on` in numbers: `[rows, parts]` for each layer."""

    def repeated(self, rows: int) -> Gates:
        """Gates of one row, for each of so many sequences."""
        return Gates({kind: np.broadcast_to(on, (rows, *on.shape[1:])) for kind, on in self.on.items()}, self.means)

    def touch(self, layer: int) -> bool:
        return bool(self.traced) or not all(on[:, layer].all() for on in self.on.values())

    def differences(self, layer: int) -> Bools:
        """`[rows, some parts]`: the gates of this layer that are not the same in all rows."""
        gates = [on[:, layer] for on in self.on.values()]
        return np.hstack([on[:, on.any(0) != on.all(0)] for on in gates])

    def fingerprints(self, layers: int) -> list[bytes]:
        """For each layer, a fingerprint of all that the gates do below it."""
        running, found = sha256(), []
        for layer in range(layers):
            found.append(running.digest())
            for kind, on in sorted(self.on.items()):
                if not on[:, layer].all():
                    running.update(f"{kind} {layer}".encode() + np.packbits(on[:, layer]).tobytes())
                    running.update(self.means.key if self.means else b"zero")
        return found

    def apply(self, kind: str, layer: int, outputs: Tensor, rows: Tensor, kinds: Tensor) -> Tensor:
        """Gate `outputs[tokens, parts, size]`, given the row and the kind of each token."""
        means = self.means.of(kind, layer, outputs) if self.means and kind in self.on else None
        if kind in self.traced:
            # An embedding is a row lookup whose backward pass adds in a fixed order on every device.
            gate = torch.nn.functional.embedding(rows, self.traced[kind][layer])[..., None].to(outputs)
            return outputs * gate if means is None else torch.lerp(means[kinds], outputs, gate)
        if kind not in self.on or not len(touched := np.flatnonzero(~self.on[kind][:, layer].all(0))):
            return outputs
        parts = torch.as_tensor(touched, device=outputs.device)
        on = torch.as_tensor(self.on[kind][:, layer, touched], device=outputs.device)[rows, :, None]
        gated = torch.where(on, outputs[:, parts], 0 if means is None else means[:, parts][kinds])
        return outputs.index_copy(1, parts, gated)
