"""Toy games with known values."""

import itertools

import numpy as np

from headscope.core.shapley.game import margins_of_all, score


class ToyGame:
    """Margins with a linear part and pairwise interactions, which first-order guesses get right, and a curved part,
    which they do not. `hidden` is the worth of head 0 through a step that has no gradient at all."""

    def __init__(self, heads=8, items=20, curve=0.0, hidden=0.0, seed=0):
        rng = np.random.default_rng(seed)
        self.n_heads, self.n_items, self.curve, self.hidden = heads, items, curve, hidden
        self.linear = rng.normal(0.3, 0.7, heads) + rng.normal(0, 0.3, (items, heads))
        self.linear *= (8 / heads) ** 0.5
        self.linear[:, 0] *= not hidden
        self.pairwise = np.triu(rng.normal(0, 1 / heads, (heads, heads)), 1)
        self.offset = rng.normal(1, 1, items) - 0.75 * self.linear.sum(1) - 0.75 * hidden
        self.rows_scored, self.n_first = 0, 2

    def margins(self, items, on):
        self.rows_scored += len(items)
        x = on.astype(float)
        total = (self.linear[items] * x).sum(1) + self.offset[items]
        return total + self.curve * np.sin(total) + ((x @ self.pairwise) * x).sum(1) + self.hidden * x[:, 0]

    def gradients(self, items, on):
        x = on.astype(float)
        total = (self.linear[items] * x).sum(1) + self.offset[items]
        slopes = self.linear[items] * (1 + self.curve * np.cos(total))[:, None] + x @ (self.pairwise + self.pairwise.T)
        return self.margins(items, on), slopes


def brute_force(game, width):
    """The definition, spelled out: the mean over set sizes of the mean marginal over all sets of that size."""
    n = game.n_heads
    sets = np.array(list(itertools.product([False, True], repeat=n)))
    worth = dict(zip(map(tuple, sets), score(margins_of_all(game, sets), width).mean(1), strict=True))
    values = []
    for head in range(n):
        by_size = []
        for size in range(-(-n // 2), n):
            others = [each for each in worth if sum(each) == size and not each[head]]
            by_size.append(np.mean([worth[(*each[:head], True, *each[head + 1 :])] - worth[each] for each in others]))
        values.append(np.mean(by_size))
    return np.array(values)
