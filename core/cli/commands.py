"""What each command does with its options."""

import csv
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

lazy import pandas as pd

from .. import paths
from ..api import library, making, pruning
from ..data.hints import Hints
from ..errors import HeadscopeError
from ..progress import Progress, note
from ..studies.library import Library
from ..studies.study import Status, Study
lazy from ..figures.tables import csv_text
lazy from ..live.lab import shared_lab
lazy from ..making import bundled
lazy from ..making.jobs import Job
lazy from ..making.requests import Request
lazy from ..making.run import run
lazy from ..serving import prepare as preparing
lazy from ..serving import server

type Command = Callable[..., None]
HINTS = [hint.name for hint in fields(Hints)]


def _print(table: pd.DataFrame) -> None:
    sys.stdout.write(csv_text(table))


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
    sys.exit(server.serve(host, port, not no_browser, public_url))


def prepare(check: bool, studies: Sequence[str] = ()) -> None:
    needs = preparing.needs(Library.usual(), shared_lab(), studies)
    failures = [] if check else preparing.fetch(needs)
    rows = [(need.kind, need.name, need.megabytes, "ready" if need.ready() else "missing") for need in needs]
    csv.writer(sys.stdout, lineterminator="\n").writerows([("kind", "name", "megabytes", "status"), *rows])
    if failures:
        raise HeadscopeError(" ".join(["Not everything could be prepared.", *failures]))


def studies() -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows([library.STUDY_COLUMNS, *library.study_rows(Library.usual())])


def export(study: str, **options: Any) -> None:
    _print(library.export(study, **options))
    opened = Library.usual().find(study)
    if faults := opened.store.faults():
        note(f"This table is whole, but other files of the study are damaged or missing: {', '.join(faults)}.")
    elif (status := opened.status) is not Status.COMPLETE:
        note(f"The study is {status}, so some rows may be missing.")


def pair(deciding_heads: bool, **options: Any) -> None:
    view = pruning.attention if "head" in options else pruning.deciding_heads if deciding_heads else pruning.judge_pair
    _print(view(**options))


def delete(study: str, yes: bool, lesion: str | None = None) -> None:
    opened = Library.usual().find(study)
    if not yes and lesion is not None:
        raise HeadscopeError(f"This would remove the lesion {lesion!r} for good. Add --yes to do it.")
    if not yes and not opened.bundled:
        raise HeadscopeError(f"This would remove {opened.folder} for good. Add --yes to do it.")
    library.delete(opened, lesion=lesion)


def rebuild(names: Sequence[str], into: Path = paths.BUNDLED) -> None:
    for name in names or bundled.RECIPES:
        note(f"{name} is complete, in {bundled.rebuild(name, Library.usual(), into).folder}.")


def job(name: str) -> None:
    def carry_out(request: Request, progress: Progress) -> None:
        run(request, own, progress, as_job=True)

    if hasattr(os, "nice"):  # The dashboard comes first.
        os.nice(5)
    own, at_once = Library.usual(), os.environ.get("HEADSCOPE_JOBS", "")
    Job(own, own.place(name).name).execute(carry_out, max(int(at_once), 1) if at_once.isdecimal() else 1)
