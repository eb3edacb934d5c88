"""What a table of downstream accuracies supports, in words."""

import pandas as pd

from ..data.nli import TASKS, TELLING

_CONTROLS = {
    "inlp-centred": "with the mean kept",
    "random": "with as many random directions",
    "leace": "with LEACE, which also hides the concept from every linear probe",
}
CLEAR = 0.02
"""A loss counts if it is at least this, and its interval leaves out zero."""


def worst(rows: pd.DataFrame) -> pd.Series[float]:
    return rows.iloc[int(rows["delta"].argmin())]


def is_hurt(rows: pd.DataFrame) -> bool:
    return bool(((rows["high"] < 0) & (rows["delta"] <= -CLEAR)).any())


def total_loss(rows: pd.DataFrame) -> float:
    return float(-rows["delta"].clip(upper=0).sum())


def in_words(table: pd.DataFrame) -> str:
    """`table` has the erasers' accuracies by layer and task, each task's on the same pairs."""
    task = next(name for name in TELLING if name in set(table["task"]))
    by = {str(name): rows for name, rows in table[table["task"] == task].groupby("eraser")}
    start = f"On {TASKS[task]} ({table['n'][table['task'] == task].max():,} pairs)"
    if not any(map(is_hurt, by.values())):
        return f"{start}, no layer clearly loses {100 * CLEAR:.0f} points or more under {' or '.join(by)}."
    if "inlp" not in by or not is_hurt(by["inlp"]):
        row = worst(table[table["task"] == task])
        return f"{start}, the largest loss is {_points(row)} points, under {row['eraser']} at layer {row['layer']}."
    row, controls = worst(by["inlp"]), [name for name in _CONTROLS if name in by]
    words = [f"{start}, the paper's eraser costs up to {_points(row)} points, at layer {row['layer']}."]
    if controls:
        losses = [f"{_points(worst(by[name]))} {_CONTROLS[name]}" for name in controls]
        words.append(f"The worst loss is {'; '.join(losses)}.")
    other = table[(table["task"] == "mnli") & (table["eraser"] == "inlp")]
    if task != "mnli" and is_hurt(other):
        words.append(f"It also costs up to {_points(worst(other))} points on MNLI.")
    kept = {name: total_loss(by[name]) / total_loss(by["inlp"]) for name in controls}
    removers = [share for name, share in kept.items() if name != "random"]
    if kept.get("random", 0) >= 0.5:
        words.append("Random directions do much the same, so the loss says little about the concept.")
    elif not removers:
        words.append("With neither LEACE nor the mean kept as a control, the loss cannot be put down to the concept.")
    elif min(removers) < 0.5:
        words.append("So most of the loss is a side effect of the eraser, and does not show that the concept is used.")
        if "inlp-centred" in by and is_hurt(by["inlp-centred"]) and kept["inlp-centred"] > 2 * kept.get("random", 1):
            words.append(
                "The best sign that it is used is what the mean does not explain, around layer "
                f"{worst(by['inlp-centred'])['layer']}."
            )
    else:
        words.append("The loss survives the controls, which suggests that the model uses the concept.")
    return " ".join(words)


def _points(row: pd.Series[float]) -> str:
    return f"{max(-100 * row['delta'], 0):z.1f}"
