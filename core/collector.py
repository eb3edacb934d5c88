"""Python's garbage collector, for Headscope's own processes. A program that imports Headscope keeps its settings."""

import atexit
import gc
from functools import cache


@cache
def relax() -> None:
    """Importing PyTorch and transformers makes most of a million lasting objects. By default they are searched for
    cycles again and again, and once more at exit, which is a third of a cold start.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
