"""The same units on a Dask cluster. Workers are sent all they need and send back rows, so no disk is shared."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from ..errors import HeadscopeError
from ..live.lab import Lab
from ..models import checkpoints
from ..models.spec import ModelSpec
from ..progress import Progress, note
from ..store import archive
from ..studies.heads import HeadStudy
from .units import Done, Unit
lazy from ..models import hardware

CONNECT_SECONDS = 10
LOOK_SECONDS = 5
DESERTED_SECONDS = 1800
"""How long to wait for a new worker after the last one has gone. A batch system may take a while to start one."""
_ONE_AT_A_TIME = Lock()
_RESUME = "Finished units are kept. Run the same command again to resume."


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise HeadscopeError("--scheduler needs Dask.", "Install it with `pip install distributed`.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeadscopeError(
            f"No Dask scheduler answers at {address}.", "An address looks like tcp://host:8786."
        ) from error
    with client:
        yield client


def check(address: str) -> None:
    """Before any work, so that a mistyped address does not wait behind the training."""
    with connect(address):
        pass


def distribute(address: str, study: HeadStudy, units: Sequence[Unit]) -> Iterator[Done]:
    """Units in the order that they finish. Dask gives a lost worker's units to another."""
    with connect(address) as client:
        # As the results of tasks, these reach workers that join late, even if all that had them have died.
        packed = client.submit(bytes, archive.pack(study.store))
        files = None if study.model.commit else client.submit(dict, study.model.find().files(), pure=False)
        futures = [client.submit(_unit, study.name, packed, files, unit, pure=False) for unit in units]
        failures = []
        for future in _as_finished(client, futures):
            try:
                yield future.result()
            except Exception as error:  # Whatever a worker raised, or its death.
                failures.append(error)
        if failures:
            raise HeadscopeError(
                f"{len(failures)} of {len(futures)} units failed on the cluster ({type(failures[0]).__name__}: "
                f"{failures[0]}).",
                _RESUME,
            ) from failures[0]


def _as_finished(client: Any, futures: Sequence[Any]) -> Iterator[Any]:
    from distributed import wait

    waiting, had_workers, alone_since = list(futures), False, None
    while waiting:
        with suppress(TimeoutError), client.as_current():
            wait(waiting, LOOK_SECONDS, return_when="FIRST_COMPLETED")
        finished = [future for future in waiting if future.done()]
        waiting = [future for future in waiting if future not in finished]
        yield from finished
        if finished or client.nthreads():
            had_workers, alone_since = True, None
        elif alone_since is None:
            alone_since = time.monotonic()
            note(f"The cluster has no workers {'left' if had_workers else 'yet'}. {len(waiting)} units wait for one.")
        elif had_workers and time.monotonic() - alone_since > DESERTED_SECONDS:
            raise HeadscopeError("The cluster's last worker has gone, and no other has come.", _RESUME)


def _unit(name: str, packed: bytes, files: dict[str, bytes] | None, unit: Unit) -> Done:
    with _ONE_AT_A_TIME, TemporaryDirectory() as folder:
        hardware.claim_gpu()
        study = HeadStudy(name, archive.unpack(packed, Path(folder) / "study").path)
        if files is not None and not (place := _place_of(study.model)).exists():
            place.mkdir()
            for file, content in files.items():
                (place / file).write_bytes(content)
        return unit.run(_lab(), study)


def _place_of(model: ModelSpec) -> Path:
    return Path(_scratch().name) / model.key


def _find(model: ModelSpec, progress: Progress) -> checkpoints.Checkpoint:
    """A hub model is fetched by the worker itself. One from a folder came with the unit."""
    return model.find(progress) if model.commit else checkpoints.find(str(_place_of(model)))


@lru_cache(maxsize=1)
def _lab() -> Lab:
    return Lab(progress=False, find=_find)


@lru_cache(maxsize=1)
def _scratch() -> TemporaryDirectory[str]:
    """Lasts as long as the worker, as loaded weights may be mapped from their file."""
    return TemporaryDirectory(prefix="headscope-")
