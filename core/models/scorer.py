"""Some items before one judge: their margins under any masks, in batches."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..ablation import HEADS, Ablation
from ..arrays import Bools, Floats, Ints
from .gates import Gates, Means
from .hardware import is_out_of_memory
from .judges.base import Judge
from .network import Memo, Network
from .packing import Tokens, batches, spans, starts

type Compute = Callable[[Sequence[Tokens], Bools], Tensor]


class ItemScorer:
    """What estimators and searches play on, and what pruning scores.

    Row `i` of a call pairs the item `items[i]` with the parts that are on in `on[i]`. Those are parts of one `kind`, in
    all layers. The parts in `fixed` are off in every row besides. Parts that are off give `means`, or else zero.
    `between` is called at each layer, and may raise to abandon the work.
    """

    def __init__(
        self,
        judge: Judge,
        encoded: Sequence[Sequence[Tokens]],
        *,
        kind: str = HEADS,
        fixed: Ablation = Ablation(),  # noqa: B008 (frozen)
        means: Means | None = None,
        memo: Memo | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> None:
        self.judge, self.network, self.kind, self.fixed = judge, judge.network, kind, fixed
        self.means, self.memo, self.between = means, memo, between
        self.n_items, self.n_first = len(encoded), self.network.counts[kind]
        self.n_heads = self.network.shape[0] * self.n_first
        self.counts = np.array([len(sequences) for sequences in encoded], int)
        self.ties = self.counts == 0
        """The items whose sides are the same tokens."""
        self.sequences = [*sequences for sequences in encoded]
        self.lengths = np.array([len(sequence.ids) for sequence in self.sequences], int)
        self.batch_tokens = self.network.hardware.batch_tokens

    def margins(self, items: Ints, on: Bools) -> Floats:
        """`[rows]`."""
        return np.asarray(self._by_order(items, on)[0])

    def verdicts(self, items: Ints, on: Bools) -> Floats:
        """`[2, rows]`: the margins, and those in each item's own order alone. What may be rounding is exactly zero."""
        margins = self._by_order(items, on)
        return np.where(np.abs(margins) > self.network.hardware.noise, margins, np.float32(0))

    @torch.inference_mode()
    def _by_order(self, items: Ints, on: Bools) -> Floats:
        def scores(sequences: Sequence[Tokens], rows_on: Bools) -> Tensor:
            return self._scores(sequences, self._gates(rows_on), self.memo)

        total, first = np.zeros((2, len(items)))
        for rows, is_first, result in self._batches(items, on, 2, scores):
            np.add.at(total, rows, result)
            first[rows[is_first]] = result[is_first]
        alone = first * self.counts[items] if self.judge.orders > 1 else total
        return np.array([total, alone], np.float32)

    def gradients(self, items: Ints, on: Bools) -> tuple[Floats, Floats]:
        """The margins, and `[rows, parts]`: the slope of each in each part's gate."""

        def with_slopes(sequences: Sequence[Tokens], rows_on: Bools) -> Tensor:
            gates = self._gates(rows_on)
            values = torch.tensor(gates.on[self.kind], device=self.network.hardware.device).float()
            layers = [each.clone().requires_grad_() for each in values.unbind(1)]
            scores = self._scores(sequences, Gates(gates.on, gates.means, {self.kind: layers}), None)
            return torch.column_stack([scores.detach(), *torch.autograd.grad(scores.sum(), layers)])

        total = np.zeros((len(items), 1 + self.n_heads), np.float32)
        # A backward pass keeps every layer's activations, so its batches are smaller.
        for rows, _, results in self._batches(items, on, 0.5, with_slopes):
            for row, result in zip(rows, results, strict=True):
                total[row] += result
        return total[:, 0], total[:, 1:]

    def _gates(self, on: Bools) -> Gates:
        fixed = gates_for(self.network, self.fixed, self.means, len(on)).on
        own = on.reshape(len(on), self.network.shape[0], -1)
        return Gates({**fixed, self.kind: own & fixed[self.kind] if self.kind in fixed else own}, self.means)

    def _scores(self, sequences: Sequence[Tokens], gates: Gates, memo: Memo | None) -> Tensor:
        state = self.network.run(sequences, gates, memo=memo, between=self.between)
        return self.judge.score(state)[state.layout.tensor(state.copy_of_row)]

    def _batches(self, items: Ints, on: Bools, room: float, compute: Compute) -> Iterator[tuple[Ints, Bools, Floats]]:
        """For the sequences of each batch: their rows, which are their item's first, and what `compute` gives."""
        rows = np.repeat(np.arange(len(items)), self.counts[items])
        pieces = spans(starts(self.counts)[items], self.counts[items])
        is_first = pieces == starts(self.counts)[items][rows]
        # By length, then sequence, then mask, so that those which can share their lower layers meet in a batch.
        varying = np.packbits(on[:, on.any(0) != on.all(0)], axis=1)
        order = np.lexsort([*varying[rows].T[::-1], pieces, self.lengths[pieces]])
        done = 0
        while done < len(order):
            left = order[done:]
            try:
                for places in batches(self.lengths[pieces[left]], int(self.batch_tokens * room)):
                    batch = left[places]
                    result = compute([self.sequences[piece] for piece in pieces[batch]], on[rows[batch]])
                    yield rows[batch], is_first[batch], result.cpu().numpy()
                    done += len(batch)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                self.batch_tokens = self.network.hardware.smaller(self.batch_tokens)


def gates_for(network: Network, ablation: Ablation, means: Means | None, rows: int = 1) -> Gates:
    """The same parts off in every row."""
    layers, found = network.shape[0], {}
    for kind, mask in ablation.masks.items():
        if mask:
            on = np.ones(layers * network.counts[kind], bool)
            on[list(mask)] = False
            found[kind] = np.broadcast_to(on.reshape(layers, -1), (rows, layers, network.counts[kind]))
    return Gates(found, means)
