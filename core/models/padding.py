"""Sequences as a transformers model takes them: lines of equal length, padded at the end."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..arrays import Ints
from .packing import Layout, spans, starts


@dataclass(frozen=True)
class Padded:
    inputs: dict[str, Any]
    """For the model's `forward`."""
    ids: Ints
    """`[lines, length]`."""
    copies: Ints
    """For each line, the sequence in the layout that it comes from."""
    cells: Ints
    """For each token of the layout, one place at which it stands when the lines are put end to end."""


def padded(layout: Layout, filler: int, segments: int, *, trees: bool) -> Padded:
    """For a model that pads with `filler` and knows so many `segments`.

    With `trees`, a sequence that forks is one line, with a mask and positions that keep its branches apart. Otherwise
    each of its sentences gets a line of its own.
    """
    forks = any(sequence.forks for sequence in layout.sequences)
    if forks and not trees:
        copies, lengths, tokens = _unfolded(layout)
    else:
        copies, lengths, tokens = np.arange(len(layout.lengths)), layout.lengths, np.arange(len(layout.ids))
    real = np.arange(lengths.max()) < lengths[:, None]

    def lines(values: Ints, padding: int) -> Ints:
        table = np.full(real.shape, padding)
        table[real] = values[tokens]
        return table

    ids, cells = lines(layout.ids, filler), np.empty(len(layout.ids), int)
    cells[tokens] = spans(np.arange(len(lengths)) * real.shape[1], lengths)
    inputs = {"input_ids": layout.tensor(ids), "attention_mask": layout.tensor(real.astype(int))}
    if forks and trees and (visible := layout.padding[2]) is not None:
        inputs["attention_mask"] = torch.where(visible, 0.0, torch.finfo(torch.float32).min)
        inputs["position_ids"] = layout.tensor(lines(layout.depths, 0))
    if segments > 1 and any(any(sequence.segments) for sequence in layout.sequences):
        marks = np.concatenate([sequence.segments for sequence in layout.sequences])
        inputs["token_type_ids"] = layout.tensor(lines(marks, 0))
    return Padded(inputs, ids, copies, cells)


def _unfolded(layout: Layout) -> tuple[Ints, Ints, Ints]:
    """A line for each branch: the sequence that it comes from, its length, and all lines' tokens in the layout."""
    copies, lines = [], []
    for copy, (sequence, first) in enumerate(zip(layout.sequences, starts(layout.lengths), strict=True)):
        lineages = sequence.lineages()
        for lineage, following in zip(lineages, [*lineages[1:], ()], strict=True):
            if len(following) <= len(lineage):
                copies.append(copy)
                lines.append(first + np.array(lineage))
    return np.array(copies), np.array([len(line) for line in lines]), np.concatenate(lines)
