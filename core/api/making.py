"""Making studies."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..progress import Progress
from ..store.study import Study, open_study, study_named

if TYPE_CHECKING:
    import pandas as pd

    from ..data.suites import Suite


def read_suite(suite: str | Path | Suite, **hints: Any) -> Suite:
    """A suite by name, or from a file or folder, to give to any function that takes one.

    The hints are `good`, `bad`, `header`, `order`, `paradigm_column` and `phenomenon_column`.
    """
    from ..data.columns import Hints
    from ..data.suites import open_suite

    return open_suite(suite, Hints(**hints))


def pairs(suite: str | Path | Suite, paradigms: Sequence[str] = ()) -> pd.DataFrame:
    """A suite's minimal pairs."""
    import pandas as pd

    opened = read_suite(suite)
    rows = [
        (paradigm.name, paradigm.phenomenon, good, bad)
        for paradigm in map(opened.paradigm, opened.select(paradigms))
        for good, bad in zip(paradigm.good, paradigm.bad, strict=True)
    ]
    return pd.DataFrame(rows, columns=["paradigm", "phenomenon", "good", "bad"])


def attribute(
    name: str,
    *,
    suite: str | Path | Suite = "blimp",
    scheduler: str | None = None,
    progress: Progress = True,
    **options: Any,
) -> Study:
    """Make or resume a study of head values. The options are those of `pipelines.plan.plan`."""
    from ..pipelines.plan import plan

    study, opened = study_named(name), read_suite(suite)
    manifest = plan(suite=opened, progress=progress, **options)
    from ..pipelines.attribute import Attributing

    return Attributing(study, manifest, progress, opened, scheduler).run()


def erase(name: str, *, progress: Progress = True, **options: Any) -> Study:
    """Make or resume an erasure study. The options are those of `pipelines.erase_plan.plan`."""
    from ..pipelines.erase_plan import plan

    study, manifest = study_named(name), plan(progress=progress, **options)
    from ..pipelines.erase import Erasing

    return Erasing(study, manifest, progress).run()


def resume(study: str | Study, *, scheduler: str | None = None, progress: Progress = True) -> Study:
    """Finish a study by its own stored settings."""
    from ..pipelines import extend

    return extend.resume(open_study(study), progress, scheduler)


def cross_prune(study: str | Study, *, scheduler: str | None = None, progress: Progress = True) -> Study:
    """Add the cross-pruning table. That of a bundled study goes into a copy, `NAME-cross`."""
    from ..pipelines import extend

    return extend.cross_prune(open_study(study), progress, scheduler)


def retrain(study: str | Study, *, scheduler: str | None = None, progress: Progress = True) -> Study:
    """Make a sibling study, `NAME-seedN`, whose classifier is trained with another seed."""
    from ..pipelines import extend

    return extend.retrain(open_study(study), progress, scheduler)
