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
from pathlib import Path
from threading import Thread
from typing import Any

from filelock import FileLock, Timeout

from .. import paths
from ..data.suites import OwnSuite
from ..errors import HeadscopeError
from ..progress import Progress, Step
from ..store.files import write_atomically
from ..store.study import study_named

STARTING_SECONDS = 60
POLL_SECONDS = 0.3
ACTIVE = ("waiting", "running")


@dataclass(frozen=True)
class Job:
    name: str
    """Of the study that it makes."""

    @property
    def folder(self) -> Path:
        return paths.home() / "jobs" / self.name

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
    def status(self) -> str:
        """`waiting`, `running`, `failed` or `stopped`."""
        if self._alive() or (not self._read("began") and time.time() - self.asked < STARTING_SECONDS):
            return "running" if self.step else "waiting"
        return "failed" if self.error else "stopped"

    def _alive(self) -> bool:
        try:
            with FileLock(self._lock, timeout=0):
                return False
        except Timeout:
            return True

    @property
    def _lock(self) -> Path:
        return self.folder.with_name(f".{self.name}.lock")

    def start(self, verb: str, options: dict[str, Any], suite: OwnSuite | None = None) -> None:
        """Have the API function `verb` called with these options, in a process that outlives this one."""
        self.require_idle()
        self.forget()
        if suite:
            write_atomically(self.folder / "pairs.parquet", suite.table.to_parquet(index=False))
        self._write("request", {"verb": verb, "options": options, "suite": suite and suite.name})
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
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )

    def cancel(self) -> None:
        with suppress(FileNotFoundError):
            (self.folder / "cancel").touch()

    def forget(self) -> None:
        self.require_idle()
        shutil.rmtree(self.folder, ignore_errors=True)

    def require_idle(self) -> None:
        if self.folder.exists() and self.status in ACTIVE:
            raise HeadscopeError(f"The study {self.name!r} is being computed. Cancel that first.")

    def execute(self, call: Callable[[str, dict[str, Any], Progress], object]) -> None:
        """In the job's own process: wait for a turn, then do the work."""
        with suppress(Timeout), FileLock(self._lock, timeout=2):
            self._write("began", True)
            Thread(target=self._obey_cancel, daemon=True).start()
            while sum(job.asked < self.asked and job.status in ACTIVE for job in all_jobs()) >= _at_once():
                time.sleep(POLL_SECONDS)
            try:
                self._write("step", asdict(Step("Loading", "", 0, 1, None)))
                call(*self._request(), lambda step: self._write("step", asdict(step)))
            except (HeadscopeError, OSError) as error:
                self._write("error", str(error))
            except Exception as error:
                self._write("error", f"It failed ({type(error).__name__}: {error}). Details: {self.folder / 'log'}")
                raise
            else:
                shutil.rmtree(self.folder, ignore_errors=True)

    def _request(self) -> tuple[str, dict[str, Any]]:
        import pandas as pd

        request = self._read("request")
        if request["suite"]:
            request["options"]["suite"] = OwnSuite(request["suite"], pd.read_parquet(self.folder / "pairs.parquet"))
        return request["verb"], request["options"]

    def _obey_cancel(self) -> None:
        while not (self.folder / "cancel").exists():
            time.sleep(POLL_SECONDS)
        # Every write is atomic, so stopping anywhere loses only the unit in hand.
        os._exit(0)


def job_named(name: str) -> Job:
    return Job(study_named(name).name)


def all_jobs() -> list[Job]:
    """Those that have not succeeded, in the order that they were asked for."""
    return sorted((Job(path.parent.name) for path in paths.home().glob("jobs/*/asked")), key=lambda job: job.asked)


def _at_once() -> int:
    wanted = os.environ.get("HEADSCOPE_JOBS", "")
    return max(int(wanted), 1) if wanted.isdecimal() else 1
