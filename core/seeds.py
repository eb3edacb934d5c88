"""Randomness that depends only on names, so that a unit of work gives the same result whenever and wherever it runs."""

from hashlib import sha256

import numpy as np
from numpy.typing import NDArray


def digest(*names: object) -> str:
    """A stable fingerprint of some strings and numbers."""
    return sha256("\x1f".join(map(str, names)).encode()).hexdigest()


def generator(*names: object) -> np.random.Generator:
    return np.random.default_rng(int(digest(*names), 16))


def fixed_order(size: int, *names: object) -> NDArray[np.int64]:
    """A shuffle of `range(size)` that no library upgrade can change, as splits of stored studies must not."""
    return np.argsort([digest(*names, index) for index in range(size)])
