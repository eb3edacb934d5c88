"""LEACE (Belrose and others, 2023) for a concept with two classes, where it has rank one and a closed form."""

import numpy as np

from ..arrays import Bools, Floats


def fit(x: Floats, y: Bools) -> Floats:
    """`[2, width]`: the direction that is read, and the one along which that much is taken away.

    The second is the difference between the classes' means, and the first is that over the covariance. Their product
    is one, so the edit leaves the two means equal. Both are zero if the means are equal already.
    """
    x = x.astype(float)
    difference = x[y].mean(0) - x[~y].mean(0)
    read = np.linalg.pinv(_covariance(x), hermitian=True) @ difference
    distance = np.sqrt(read @ difference)
    return np.asarray(np.array([read, difference]) / (distance or 1), np.float32)


def _covariance(x: Floats) -> Floats:
    """Shrunk towards a sphere (Bodnar, Gupta and Parolya, 2014), as there may be few more nouns than dimensions."""
    nouns, width = x.shape
    sample = np.cov(x, rowvar=False, bias=True)
    sphere = np.eye(width) * sample.trace() / width
    noise, spread = sample.trace() ** 2 / nouns, np.square(sample - sphere).sum()
    share = noise / spread if spread > noise else 1.0
    return np.asarray((1 - share) * sample + share * sphere)
