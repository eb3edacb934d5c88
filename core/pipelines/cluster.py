"""The same units on a Dask cluster. Workers are sent all they need and send back rows, so no disk is shared."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from ..data.task import Paradigm
from ..errors import HeadscopeError
from ..models import checkpoints, hardware
from ..models.judge import Judge
from ..progress import note
from ..store import archive
from ..store.study import Study
from .lab import checkpoint_of, judge_key, load_judge
from .units import Done, Stage

CONNECT_SECONDS = 10
_ONE_AT_A_TIME = Lock()
_JUDGES: dict[str, Judge] = {}


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise HeadscopeError("--scheduler needs Dask. Install it with `pip install 'headscope[dask]'`.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeadscopeError(
            f"No Dask scheduler answers at {address}. An address looks like tcp://host:8786."
        ) from error
    with client:
        yield client


def check(address: str) -> None:
    """Before any work, so that a mistyped address does not wait behind the training."""
    with connect(address) as client:
        if not client.nthreads():
            note(f"The scheduler at {address} has no workers yet. Units will wait for some.")


def distribute(address: str, study: Study, stage: Stage, paradigms: Sequence[Paradigm]) -> Iterator[Done]:
    """Units in the order that they finish. Dask gives a lost worker's units to another."""
    with connect(address) as client:
        from distributed import as_completed

        # As a task's result, the scheduler can make it again if every worker that has it dies.
        packed, files = client.submit(bytes, archive.pack(study)), None
        if study.manifest.revision is None:
            client.wait_for_workers(1)
            (files,) = client.scatter([checkpoint_of(study).files()], broadcast=True, hash=False)
        futures = [client.submit(_unit, packed, files, stage, paradigm, pure=False) for paradigm in paradigms]
        failures = []
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # Whatever a worker raised, or its death.
                failures.append(error)
        if failures:
            raise HeadscopeError(
                f"{len(failures)} of {len(futures)} units failed on the cluster ({type(failures[0]).__name__}: "
                f"{failures[0]}). The others are kept; run the same command again to resume."
            ) from failures[0]


def _unit(packed: bytes, files: dict[str, bytes] | None, stage: Stage, paradigm: Paradigm) -> Done:
    with _ONE_AT_A_TIME, TemporaryDirectory() as folder:
        hardware.claim_gpu()
        study = archive.unpack(packed, Path(folder) / "study")
        if (key := judge_key(study)) not in _JUDGES:
            _JUDGES.clear()
            _JUDGES[key] = load_judge(study, _model(study, files), hardware.detect())
        return stage.run(study, _JUDGES[key], paradigm)


def _model(study: Study, files: dict[str, bytes] | None) -> checkpoints.Checkpoint:
    """A hub model is fetched by the worker itself. One from a folder came with the unit."""
    if files is None:
        return checkpoint_of(study, False)
    folder = Path(_scratch().name) / study.settings.weights_sha256
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return checkpoints.find(str(folder))


@lru_cache(maxsize=1)
def _scratch() -> TemporaryDirectory[str]:
    """Lasts as long as the worker, as loaded weights may be mapped from their file."""
    return TemporaryDirectory(prefix="headscope-")
