"""Lesions as tables and as sentences."""

from collections.abc import Iterable
from dataclasses import asdict

import pandas as pd

from ..data.catalogue import title
from .lesion import Lesion

_CHANGES = {
    "others": ("others_baseline", "others_pruned"),
    "perplexity": ("perplexity_before", "perplexity_after"),
    "contrast": ("contrast_before", "contrast_after"),
}
_FIGURES = ["baseline", "pruned", *(column for columns in _CHANGES.values() for column in columns)]
_DOSE = ["target", *_CHANGES]
_SCORE = ["pairs", "baseline", "pruned"]


def _table(rows: Iterable[Iterable[object]], columns: list[str], figures: list[str]) -> pd.DataFrame:
    """What could not be measured is blank."""
    return pd.DataFrame([list(row) for row in rows], columns=columns).astype(dict.fromkeys(figures, float))


def summary(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """A row for each lesion."""
    rows = []
    for lesion in lesions:
        ends = [getattr(dose, figure) for figure in _DOSE for dose in (lesion.doses[0], lesion.doses[-1])]
        rows.append([lesion.name, lesion.topic.name, lesion.size, *ends, lesion.verdict.value])
    return _table(rows, ["name", "target", "size", *_FIGURES, "verdict"], _FIGURES)


def doses(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """The points of each lesion's dose curve."""
    rows = ([lesion.name, *asdict(dose).values()] for lesion in lesions for dose in lesion.doses)
    return _table(rows, ["lesion", "size", *_DOSE], _DOSE)


def costs(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """What each lesion costs its target, and each phenomenon. `spared` says whether the search was told to spare it."""
    rows = []
    for lesion in lesions:
        pairs = sum(score.pairs for score in lesion.paradigms)
        rows.append([lesion.name, lesion.topic.name, pairs, lesion.accuracy.before, lesion.accuracy.after, False])
        for score in [*lesion.phenomena, *filter(None, [lesion.relatives])]:
            rows.append([lesion.name, *asdict(score).values(), score.name in lesion.spared])
    return _table(rows, ["lesion", "phenomenon", *_SCORE, "spared"], _SCORE[1:])


def paradigms(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """Accuracy on each paradigm of each lesion's target."""
    rows = ([lesion.name, *asdict(score).values()] for lesion in lesions for score in lesion.paradigms)
    return _table(rows, ["lesion", "paradigm", *_SCORE], _SCORE[1:])


def controls(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """The figures with as many random parts off, and the target's accuracy on the starter suite."""
    rows = []
    for lesion in lesions:
        starter = (lesion.starter.baseline, lesion.starter.pruned) if lesion.starter else (None, None)
        rows.append([lesion.name, *asdict(lesion.random).values(), *starter])
    figures = [*(f"random_{figure}" for figure in _DOSE), "starter_baseline", "starter_pruned"]
    return _table(rows, ["lesion", "size", *figures], figures)


def parts(lesions: Iterable[Lesion]) -> pd.DataFrame:
    """Each lesion's parts in order. A name stands in brackets, or a spreadsheet would read `8:15` as a time."""
    rows = (
        [lesion.name, order, lesion.kind, *divmod(part, lesion.shape[1]), f"[{name}]"]
        for lesion in lesions
        for order, (part, name) in enumerate(zip(lesion.parts, lesion.part_names(), strict=True), start=1)
    )
    return _table(rows, ["lesion", "order", "kind", "layer", "index", "part"], [])


def what_was_spared(lesion: Lesion) -> str:
    """One sentence on what the search aimed to leave alone."""
    aims = []
    if lesion.spared:
        source = " of the starter suite that are unlike the target" if lesion.spared_are_borrowed else ""
        noun = "phenomenon" if len(lesion.spared) == 1 else "phenomena"
        aims.append(f"{len(lesion.spared)} other {noun}{source} ({'; '.join(map(title, lesion.spared))})")
    if lesion.text:
        aims.append("fluency on ordinary English" if lesion.text == "ordinary" else "fluency on the suite's sentences")
    if not aims:
        return "The search had nothing to spare, so nothing shows that this lesion is selective."
    return f"The search aimed to spare {', and '.join(aims)}."
