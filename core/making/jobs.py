"""Studies made outside the server. A job is a folder and a detached process, and lives while that holds its lock."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from threading import Thread
from typing import Any

from filelock import FileLock, Timeout
lazy import pandas as pd

from ..data.suites import OwnSuite
from ..errors import HeadscopeError, explained
from ..progress import Progress, Step
from ..store.files import write_atomically
from ..studies.library import Library
from . import requests
from .requests import HeadsRequest, Request

STARTING_SECONDS = 60
POLL_SECONDS = 0.3


class JobStatus(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    FAILED = "failed"
    STOPPED = "stopped"


ACTIVE = (JobStatus.WAITING, JobStatus.RUNNING)


@dataclass(frozen=True)
class Job:
    library: Library
    name: str
    """Of the study that it makes."""

    @property
    def folder(self) -> Path:
        return self.library.home / "jobs" / self.name

    def _read(self, file: str) -> Any:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / file).read_bytes())

    def _write(self, file: str, content: object) -> None:
        write_atomically(self.folder / file, json.dumps(content).encode())

    @property
    def asked(self) -> float:
        return float(self._read("asked") or 0)

    @property
    def step(self) -> Step | None:
        return Step(**fields) if (fields := self._read("step")) else None

    @property
    def error(self) -> str | None:
        return self._read("error") or None

    @property
    def status(self) -> JobStatus:
        if self._alive() or (not self._read("began") and time.time() - self.asked < STARTING_SECONDS):
            return JobStatus.RUNNING if self.step else JobStatus.WAITING
        return JobStatus.FAILED if self.error else JobStatus.STOPPED

    def _alive(self) -> bool:
        try:
            with FileLock(self._lock, timeout=0):
                return False
        except Timeout:
            return True

    @property
    def _lock(self) -> Path:
        return self.folder.with_name(f".{self.name}.lock")

    def start(self, request: Request) -> None:
        """Have the request carried out, in a process that outlives this one."""
        self.forget()
        if isinstance(request, HeadsRequest) and isinstance(request.suite, OwnSuite):
            write_atomically(self.folder / "pairs.parquet", request.suite.table.to_parquet(index=False))
        self._write("request", requests.as_json(request))
        self.resume()

    def resume(self) -> None:
        self.require_idle()
        for file in ("cancel", "error", "step", "began"):
            (self.folder / file).unlink(missing_ok=True)
        self._write("asked", time.time())
        with (self.folder / "log").open("wb") as log:
            subprocess.Popen(
                [sys.executable, "-m", "headscope.core.cli", "job", self.name],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                env=os.environ | {"HEADSCOPE_HOME": str(self.library.home)},
                # On Windows a detached process would open a console of its own.
                creationflags=sum(
                    getattr(subprocess, name, 0) for name in ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
                ),
            )

    def cancel(self) -> None:
        with suppress(FileNotFoundError):
            (self.folder / "cancel").touch()

    def forget(self) -> None:
        self.require_idle()
        shutil.rmtree(self.folder, ignore_errors=True)

    def require_idle(self) -> None:
        if self.folder.exists() and self.status in ACTIVE:
            raise HeadscopeError(f"The study {self.name!r} is being computed.", "Cancel its job first.")

    def execute(self, call: Callable[[Request, Progress], object], at_once: int) -> None:
        """In the job's own process: wait for a turn, then do the work."""
        with suppress(Timeout), FileLock(self._lock, timeout=2):
            self._write("began", True)
            Thread(target=self._obey_cancel, daemon=True).start()
            while sum(job.asked < self.asked and job.status in ACTIVE for job in all_jobs(self.library)) >= at_once:
                time.sleep(POLL_SECONDS)
            try:
                self._write("step", asdict(Step("Loading", "", 0, 1, None)))
                call(self._request(), lambda step: self._write("step", asdict(step)))
            except (HeadscopeError, OSError) as error:
                self._write("error", explained(error).on_page)
            except Exception as error:
                self._write("error", f"It failed ({type(error).__name__}: {error}). Details: {self.folder / 'log'}")
                raise
            else:
                shutil.rmtree(self.folder, ignore_errors=True)

    def _request(self) -> Request:
        pairs = self.folder / "pairs.parquet"
        request: Request = requests.from_json(self._read("request"), pd.read_parquet(pairs) if pairs.exists() else None)
        return request

    def _obey_cancel(self) -> None:
        while not (self.folder / "cancel").exists():
            time.sleep(POLL_SECONDS)
        # Every write is atomic, so stopping anywhere loses only the unit in hand.
        os._exit(0)


def all_jobs(library: Library) -> list[Job]:
    """Those that have not succeeded, in the order that they were asked for."""
    found = (Job(library, path.parent.name) for path in library.home.glob("jobs/*/asked"))
    return sorted(found, key=lambda job: job.asked)
