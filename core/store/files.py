"""Writes that either happen whole or not at all."""

import os
import time
from contextlib import suppress
from pathlib import Path

from ..errors import HeadscopeError


def write_atomically(path: Path, content: bytes) -> None:
    """Only the holder of a study's lock writes, so one draft name serves, and a draft left by a kill is reused."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise HeadscopeError(
            f"{path} could not be written: {error.strerror}.",
            "Check that you may write there and that the disk has room, then try again. Finished work is kept.",
        ) from error


def _replace(draft: Path, path: Path) -> None:
    # Windows refuses while a reader, such as the dashboard, has the file open.
    for _ in range(20):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.05)
    draft.replace(path)
