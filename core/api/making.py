"""Making studies."""

from collections.abc import Sequence
from pathlib import Path

lazy import pandas as pd

from ..making import names
from ..making.requests import CrossPrune, ErasureRequest, HeadsRequest, Request, Resume, Retrain, Sweep
from ..models.recipe import Recipe
from ..progress import Progress
from ..shapley.fast import Fast
from ..shapley.permutation import Permutation
from ..studies.library import Library
from ..studies.study import Study
lazy from ..data.hints import Hints
lazy from ..data.listing import listing
lazy from ..data.suites import Suite, open_suite
lazy from ..making.run import run


def read_suite(
    suite: str | Path | Suite,
    *,
    good: str | None = None,
    bad: str | None = None,
    header: bool = False,
    order: str | None = None,
    paradigm_column: str | None = None,
    phenomenon_column: str | None = None,
    sentence_column: str | None = None,
    label_column: str | None = None,
    good_label: str | None = None,
    first_label: str | None = None,
    item_column: str | None = None,
    prefix_column: str | None = None,
    region_column: str | None = None,
    factors: str | Sequence[str] = (),
    contrast: str | Sequence[str] = (),
    formula: str | None = None,
    margin: str | int | Sequence[int] = (),
    tolerance: float | None = None,
) -> Suite:
    """A suite by name, or from a file or folder, to give to any function that takes one.

    The other arguments say how to read the files, as the flags of the same names do (docs/files.md).
    """
    hints = Hints(
        good=good,
        bad=bad,
        header=header,
        order=order,
        paradigm_column=paradigm_column,
        phenomenon_column=phenomenon_column,
        sentence_column=sentence_column,
        label_column=label_column,
        good_label=good_label,
        first_label=first_label,
        item_column=item_column,
        prefix_column=prefix_column,
        region_column=region_column,
        factors=factors,  # type: ignore[arg-type]
        contrast=contrast,  # type: ignore[arg-type]
        formula=formula,
        margin=margin,  # type: ignore[arg-type]
        tolerance=tolerance,
    )
    return open_suite(suite, hints)


def pairs(suite: str | Path | Suite, paradigms: Sequence[str] = ()) -> pd.DataFrame:
    """A suite's items, one to a row. Designs also show their conditions, with the scored regions in brackets."""
    opened = read_suite(suite)
    return listing(opened, opened.select(paradigms))


def _make(request: Request, progress: Progress, scheduler: str | None = None) -> Study:
    return run(request, Library.usual(), progress, scheduler)


def attribute(
    name: str,
    *,
    model: str | Path | None = None,
    revision: str | None = None,
    suite: str | Path | Suite | None = None,
    paradigms: Sequence[str] = (),
    judge: str | None = None,
    adapter_from: str | Study | None = None,
    game: str | None = None,
    width: float | None = None,
    off: str | None = None,
    method: str | Fast | Permutation | None = None,
    seed: int | None = None,
    recipe: Recipe | None = None,
    cross_pruning: bool = False,
    scheduler: str | None = None,
    progress: Progress = True,
) -> Study:
    """Make or resume a study of head values.

    An option that is left out takes the value that the study of this name has stored. For a new study the defaults
    are all of BLiMP, BERT, the `margin` game, the `fast` method and seed 0.
    """
    request = HeadsRequest(
        name=name,
        model=None if model is None else str(model),
        revision=revision,
        suite=suite,
        paradigms=paradigms,
        judge=judge,
        adapter_from=adapter_from.name if isinstance(adapter_from, Study) else adapter_from,
        game=game,
        width=width,
        off=off,
        method=method,
        seed=seed,
        recipe=recipe,
        cross_pruning=cross_pruning,
    )
    return _make(request, progress, scheduler)


def erase(
    name: str,
    *,
    model: str | Path = ErasureRequest.model,
    labels: Sequence[str] = (),
    treebank: str | Path = ErasureRequest.treebank,
    concept: str = ErasureRequest.concept,
    layers: Sequence[int] | None = None,
    erasers: Sequence[str] = ErasureRequest.erasers,
    tasks: Sequence[str] = ErasureRequest.tasks,
    limit: int = ErasureRequest.limit,
    classifiers: int = ErasureRequest.classifiers,
    strength: float = ErasureRequest.strength,
    seed: int = ErasureRequest.seed,
    extra: Sequence[Sweep] = (),
    progress: Progress = True,
) -> Study:
    """Make or resume a study that erases a concept from one layer at a time."""
    request = ErasureRequest(
        name=name,
        model=str(model),
        labels=labels,
        treebank=str(treebank),
        concept=concept,
        layers=layers,
        erasers=erasers,
        tasks=tasks,
        limit=limit,
        classifiers=classifiers,
        strength=strength,
        seed=seed,
        extra=extra,
    )
    return _make(request, progress)


def resume(study: str | Study, *, scheduler: str | None = None, progress: Progress = True) -> Study:
    """Finish a study by its stored settings, compute again what is damaged, and add what an older release lacked."""
    return _make(Resume(Library.usual().find(study).name), progress, scheduler)


def cross_prune(study: str | Study, *, scheduler: str | None = None, progress: Progress = True) -> Study:
    """Add the cross-pruning table. That of a bundled study goes into a copy, `NAME-cross`."""
    source = Library.usual().find(study)
    return _make(CrossPrune(names.of_cross_pruned(source), source.name), progress, scheduler)


def retrain(study: str | Study, *, scheduler: str | None = None, progress: Progress = True) -> Study:
    """Make a sibling study, `NAME-seedN`, whose classifier is trained with another seed."""
    source = Library.usual().find(study)
    return _make(Retrain(names.of_sibling(source), source.name), progress, scheduler)
