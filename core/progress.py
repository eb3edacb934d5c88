"""Progress bars, on standard error or told to whoever asks."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm


@dataclass(frozen=True)
class Step:
    title: str
    unit: str
    done: int
    total: int
    seconds_left: float | None
    so_far: Sequence[str] = ()
    """Text that is being written, as far as it has got."""


type Progress = bool | Callable[[Step], None]


def note(text: str) -> None:
    print(text, file=sys.stderr)


def bar_class(listener: Callable[[Step], None]) -> type[tqdm]:
    """A kind of bar that draws nothing, and tells the listener."""

    class Told(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def refresh(self, *_: Any, **__: Any) -> None:
            # All bars share one lock, which tqdm would never release if the listener raised to stop the work.
            super().refresh(nolock=True)

        def display(self, *_: Any, **__: Any) -> None:
            if self.total:
                rate = self.format_dict["rate"]
                listener(Step(self.desc, self.unit, self.n, self.total, (self.total - self.n) / rate if rate else None))

    return Told


def bar(progress: Progress, title: str, unit: str, done: int, total: int) -> tqdm:
    kind = bar_class(progress) if callable(progress) else tqdm
    return kind(desc=title, total=total, unit=unit, initial=done, smoothing=0.05, disable=not progress or done == total)


@contextmanager
def following(progress: Progress) -> Iterator[Callable[[Step], None]]:
    """For work that tells its own steps: a listener that passes them on, or draws a bar for each title."""
    if callable(progress):
        yield progress
        return
    bars: dict[str, tqdm] = {}
    with ExitStack() as drawn:

        def draw(step: Step) -> None:
            if step.title not in bars:
                drawn.close()
                shown = tqdm(desc=step.title, total=step.total, unit=f" {step.unit}", leave=False, disable=not progress)
                bars[step.title] = drawn.enter_context(shown)
            bars[step.title].update(step.done - bars[step.title].n)

        yield draw
