"""Checks on what was read, whatever its source. Those that need a tokenizer are made where a model is loaded."""

import pandas as pd

from ..errors import Cure, HeadscopeError
from . import labels
from .design import DESIGN_COLUMN
from .pairing import alike
from .sentences import cleaned, has_several_words

SAMPLE = 200


def usable(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The usable rows, with bare sentences. `notes` gets a line for each row that is left out or doubtful."""
    pairs, kept = [], []
    columns = (table[name].tolist() for name in ("source", "good", "bad", DESIGN_COLUMN))
    for source, one, other, design in zip(*columns, strict=True):
        good, bad, fault = (one, other, "") if design else cleaned(one, other)
        if fault:
            notes.append(f"{source} is left out: {fault}.")
        elif good == bad:
            notes.append(f"{source} has the same sentence twice. It is kept, and counts as a tie.")
        elif "\n" in one + other:
            notes.append(f"{source} has a line break in a sentence. Check that it is one pair.")
        pairs.append((good, bad))
        kept.append(not fault)
    return table.assign(good=[good for good, _ in pairs], bad=[bad for _, bad in pairs]).loc[kept]


def check_sides(table: pd.DataFrame, file: str) -> None:
    """Stop if one side of the pairs is not sentences, as when a column of labels was taken for it."""
    plain = table[table[DESIGN_COLUMN] == ""]
    sample = plain.iloc[:: max(len(plain) // SAMPLE, 1)]
    for side, other, called in (("good", "bad", "grammatical"), ("bad", "good", "ungrammatical")):
        odd = [cell for cell, beside in zip(sample[side], sample[other], strict=True) if _is_no_sentence(cell, beside)]
        if 2 * len(odd) > len(sample):
            examples = ", ".join(f"“{cell[:40]}”" for cell in list(dict.fromkeys(odd))[:3])
            raise HeadscopeError(
                f"What was taken for the {called} sentences of {file} is not sentences: {examples}.",
                Cure(
                    "--good and --bad name two columns of sentences. If each row has one sentence and a label, leave "
                    "them out, or use --sentence-column and --label-column. For continuations, add --prefix-column.",
                    "Choose two columns of sentences. If each row has one sentence and a label, call those columns "
                    "“sentence” and “label”.",
                ),
            )


def _is_no_sentence(cell: str, beside: str) -> bool:
    is_label = len(cell) > 1 and (labels.by_word(cell), labels.by_yes_or_no(cell)) != (None, None)
    if is_label or not any(map(str.isalpha, cell)):
        return not has_several_words(cell)
    words = len(cell.split())
    is_name = cell[-1].isalnum() and (words == 1 or (words < 4 and len(beside.split()) > 2 * words))
    return is_name and len(beside) > len(cell) + 5 and has_several_words(beside) and not alike(cell, beside)


def check_not_all_ties(table: pd.DataFrame) -> None:
    if (table["good"] == table["bad"]).all():
        raise HeadscopeError(
            f"Every pair has the same sentence twice (the first is {table['source'].iloc[0]}), so every pair is a tie.",
            "Check that the two sides come from different columns, and that the ungrammatical one was changed.",
        )
