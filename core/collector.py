"""Giving memory back, and not spending too long on it."""

import atexit
import ctypes
import gc
import platform
from functools import cache


@cache
def relax() -> None:
    """Importing PyTorch and transformers makes most of a million lasting objects. By default they are searched for
    cycles again and again, and once more at exit, which is a third of a cold start.

    This is for Headscope's own processes. A program that imports Headscope keeps its settings.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def release() -> None:
    """Return freed memory to the system. Linux's allocator would keep the gaps that batches of changing sizes leave."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
