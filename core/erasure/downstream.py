"""What edits did to a model's answers, from a table with a row for each pair under each edit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..analysis.pruning import with_accuracy
from ..data import nli


def mark(answers: pd.DataFrame) -> pd.DataFrame:
    """Add whether each answer was right before the edit, and whether the edit lost or gained it."""
    gold = answers["gold"].to_numpy()
    was, now = (nli.agree(answers[column].to_numpy(), gold) for column in ("baseline", "prediction"))
    label = pd.Categorical.from_codes((gold != nli.ENTAILMENT).astype(np.int8), pd.Index(["entailed", "non-entailed"]))
    return answers.assign(label=label, right_before=was, lost=was & ~now, gained=now & ~was)


def accuracy(marked: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Accuracy before and after for each eraser, layer and task, and the change with its paired 95% interval."""
    keys = ["eraser", "layer", "task", *by]
    groups = marked.groupby(keys, observed=True)
    counts = groups[["right_before", "lost", "gained"]].sum().assign(pairs=groups.size()).reset_index()
    table = with_accuracy(counts).rename(columns={"pairs": "n", "pruned": "accuracy"})
    table = table.astype({key: str for key in keys if key != "layer"})
    return table[[*keys[:3], "n", "baseline", "accuracy", "delta", "low", "high", "lost", "gained", *by]]


def on_same_pairs(marked: pd.DataFrame) -> pd.DataFrame:
    """Of one task's answers, those to the pairs that all of its erasers were scored on."""
    erasers = marked.groupby("row")["eraser"].transform("nunique")
    return marked.loc[erasers.eq(erasers.max())]


def involves_arguments(rows: pd.DataFrame) -> pd.Series[bool]:
    return rows["passive"] | rows["swapped"]
