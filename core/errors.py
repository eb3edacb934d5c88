"""The one kind of error that users are meant to read."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Cure:
    """What to do about an error, where that depends on how Headscope is being used."""

    command: str
    """For the command line and Python. It may name a flag."""
    page: str
    """For the dashboard. It names a control that the reader can see."""


class HeadscopeError(Exception):
    """A mistake or a missing resource. It is shown as its cause and then its cure, with no traceback."""

    def __init__(self, cause: str, cure: str | Cure = "") -> None:
        super().__init__(cause, cure)
        self.cause = cause
        self.cure = cure if isinstance(cure, Cure) else Cure(cure, cure)

    def __str__(self) -> str:
        return f"{self.cause} {self.cure.command}".strip()

    @property
    def on_page(self) -> str:
        return f"{self.cause} {self.cure.page}".strip()


class UnavailableError(HeadscopeError):
    """A corpus or a model cannot be had on this machine just now."""


def unknown(what: str, name: str, known: Iterable[str], cure: str | Cure = "") -> HeadscopeError:
    """The error for a name that is not among `known`, with the nearest spellings."""
    names = list(known)
    if close := get_close_matches(name, names, n=3):
        cure = f"Did you mean {' or '.join(close)}?"
    return HeadscopeError(f"There is no {what} called {name!r}.", cure or f"Choose from: {', '.join(names)}.")


def explained(error: HeadscopeError | OSError) -> HeadscopeError:
    """Any error that is the user's to mend, in words. The system's own message would begin with a bare number."""
    if isinstance(error, HeadscopeError):
        return error
    reason = (error.strerror or str(error)).rstrip(".")
    if error.filename is None:
        return HeadscopeError(f"The system reported a problem: {reason}.")
    return HeadscopeError(
        f"{error.filename} could not be read or written: {reason}.",
        "Check that the path is right, that you have permission, and that the disk has room.",
    )
