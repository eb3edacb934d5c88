"""Margins and hashes that were computed before. Deleting this cache loses nothing."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import diskcache

from .. import paths

SIZE_LIMIT = 256 << 20


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles any row that is marked as pickled (CVE-2025-69872). Here such a row is a miss."""

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return None if mode == diskcache.core.MODE_PICKLE else super().fetch(mode, filename, value, read)


def folder() -> Path:
    """It exists once a model has been used or prepared."""
    return paths.home() / "answers"


@contextmanager
def _cache() -> Iterator[diskcache.Cache]:
    with diskcache.Cache(folder(), disk=_BytesOnly, size_limit=SIZE_LIMIT, timeout=1) as cache:
        yield cache


# A read-only, full or damaged cache only costs time.
_TROUBLE = (OSError, sqlite3.Error, diskcache.Timeout)


def recall(key: str) -> bytes | None:
    with suppress(*_TROUBLE), _cache() as cache:
        if isinstance(stored := cache.get(key), bytes):
            return stored
    return None


def remember(key: str, answer: bytes) -> None:
    with suppress(*_TROUBLE), _cache() as cache:
        cache.set(key, answer)
