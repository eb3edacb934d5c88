"""The entailment tasks, and the meaning of a model's labels."""

import io
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints
from ..errors import HeadscopeError
from ..seeds import digest, fixed_order
from . import download

LABELS = ("entailment", "neutral", "contradiction", "non-entailment")
ENTAILMENT, NON_ENTAILMENT = 0, 3
TASKS = {"mnli": "MNLI", "hans-passive": "HANS passives", "hans": "Other HANS subcases"}
TELLING = ("hans-passive", "mnli", "hans")
"""The tasks, from the one that says most about subjecthood."""
FILES = dict.fromkeys(TASKS, "hans/heuristics_evaluation_set.txt") | {"mnli": "mnli/validation_matched.parquet"}
PASSIVES = ("le_passive", "ln_passive")
_SPELLINGS = (r"entail(ment|ed|s)?", r"neutral", r"contradict(ion|s|ory)?", r"no[nt]?[ _-]?entail(ment|ed)?")


def at_hand(task: str) -> bool:
    return download.location(FILES[task]).is_file()


def pairs(task: str) -> pd.DataFrame:
    """`premise, hypothesis, gold, subcase`, indexed by row, in an order of which every start is a fair sample."""
    return _pairs(task, download.location(""))


@lru_cache(maxsize=6)
def _pairs(task: str, corpora: Path) -> pd.DataFrame:
    if task == "mnli":
        table = (
            _mnli(download.read(FILES[task], _mnli_fingerprint)).rename(columns={"label": "gold"}).assign(subcase="")
        )
    else:
        table = pd.read_csv(io.BytesIO(download.read(FILES[task])), sep="\t")
        table = table[table["subcase"].isin(PASSIVES) == (task == "hans-passive")]
        table = table.assign(premise=table["sentence1"], hypothesis=table["sentence2"])
        table["gold"] = table["gold_label"].map(LABELS.index)
    table = table[["premise", "hypothesis", "gold", "subcase"]].iloc[fixed_order(len(table), task)]
    # Subcases take turns.
    return table.iloc[np.lexsort([table["subcase"], table.groupby("subcase").cumcount()])].rename_axis("row")


def _mnli(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content), columns=["premise", "hypothesis", "label"])


def _mnli_fingerprint(content: bytes) -> str:
    """Of the letters and labels, as copies of MNLI differ in their Parquet bytes and their white space."""
    try:
        rows = _mnli(content).itertuples(index=False)
    except ValueError, OSError:
        return ""
    return digest(*(re.sub(r"[^A-Za-z0-9]", "", "".join(map(str, row))) for row in rows))


def label_order(config: dict[str, Any], model: str, given: Sequence[str] = ()) -> list[str]:
    """What each of a model's outputs means, from its config or as the user gives it."""
    own = [str(name) for _, name in sorted(config.get("id2label", {}).items(), key=lambda entry: int(entry[0]))]
    own = own or ["LABEL_0", "LABEL_1"]
    names = list(given) or own
    order = [
        label
        for name in names
        for label, spelling in zip(LABELS, _SPELLINGS, strict=True)
        if re.fullmatch(spelling, name.strip().lower())
    ]
    if len(order) == len(names) == len(own) and sorted(map(LABELS.index, order)) in ([0, 1, 2], [0, 3]):
        return order
    fault = f"{', '.join(names)} do not name the {len(own)} outputs" if given else f"{', '.join(own)} are the labels"
    raise HeadscopeError(
        f"Cannot tell which label means entailment: {fault} of {model}. If it is an NLI model, give its outputs in "
        "order, as in `--labels contradiction,neutral,entailment` or `--labels entailment,non-entailment`."
    )


def agree(one: Ints, other: Ints) -> Bools:
    """Neutral and contradiction both count as non-entailment."""
    two_way = (one == NON_ENTAILMENT) | (other == NON_ENTAILMENT)
    return np.asarray(np.where(two_way, (one == ENTAILMENT) == (other == ENTAILMENT), one == other))
