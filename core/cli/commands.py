"""What each command does with its options."""

from __future__ import annotations

import csv
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import paths
from ..api import library, making, pruning
from ..errors import HeadscopeError
from ..progress import note
from ..store.study import Study, open_study

if TYPE_CHECKING:
    import pandas as pd

Command = Callable[..., None]
HINTS = ("good", "bad", "header", "order", "paradigm_column", "phenomenon_column")


def _print(table: pd.DataFrame) -> None:
    table.to_csv(sys.stdout, index=False, float_format="%.6g", lineterminator="\n")


def printing(function: Callable[..., pd.DataFrame], **fixed: Any) -> Command:
    return lambda **options: _print(function(**options, **fixed))


def completing(function: Callable[..., Study]) -> Command:
    def run(**options: Any) -> None:
        study = function(**options)
        note(f"The study {study.name} is complete, in {study.folder}. Run `headscope` to see it.")

    return run


def writing(function: Callable[..., Path]) -> Command:
    return lambda **options: note(f"Wrote {function(**options)}.")


def with_suite(command: Command) -> Command:
    """Read the suite by the flags that describe its columns."""

    def run(**options: Any) -> None:
        if hints := {name: options.pop(name) for name in HINTS if name in options}:
            options["suite"] = making.read_suite(options.get("suite", ""), **hints)
        command(**options)

    return run


def serve(host: str, no_browser: bool, port: int | None = None, public_url: str | None = None) -> None:
    from ..serving.server import serve

    sys.exit(serve(host, port, not no_browser, public_url))


def prepare(check: bool, studies: Sequence[str] = ()) -> None:
    from ..pipelines import prepare

    needs = prepare.needs(studies)
    failures = [] if check else prepare.fetch(needs)
    rows = [(need.kind, need.name, need.megabytes, "ready" if need.ready() else "missing") for need in needs]
    csv.writer(sys.stdout, lineterminator="\n").writerows([("kind", "name", "megabytes", "status"), *rows])
    if failures:
        raise HeadscopeError(" ".join(["Not everything could be prepared.", *failures]))


def studies() -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows([library.STUDY_COLUMNS, *library.study_rows()])


def export(study: str, **options: Any) -> None:
    _print(library.export(study, **options))
    if (status := open_study(study).status) != "complete":
        note(f"The study is {status}, so some rows may be missing.")


def pair(deciding_heads: bool, **options: Any) -> None:
    view = pruning.attention if "head" in options else pruning.deciding_heads if deciding_heads else pruning.judge_pair
    _print(view(**options))


def delete(study: str, yes: bool) -> None:
    opened = open_study(study)
    if not yes and not opened.bundled:
        raise HeadscopeError(f"This would remove {opened.folder} for good. Add --yes to do it.")
    library.delete(opened)


def rebuild(names: Sequence[str], into: Path = paths.BUNDLED) -> None:
    from ..pipelines import bundled

    for name in names or bundled.NAMES:
        note(f"{name} is complete, in {bundled.rebuild(name, into).folder}.")


def job(name: str) -> None:
    from ..pipelines.jobs import job_named

    if hasattr(os, "nice"):  # The dashboard comes first.
        os.nice(5)
    job_named(name).execute(lambda verb, options, progress: getattr(making, verb)(**options, progress=progress))
