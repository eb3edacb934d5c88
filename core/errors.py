"""The one kind of error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class HeadscopeError(Exception):
    """A mistake or a missing resource. The message names the cause and the cure, and is shown with no traceback."""


class UnavailableError(HeadscopeError):
    """A corpus or a model cannot be had on this machine just now."""


def unknown(what: str, name: str, known: Iterable[str], cure: str = "") -> HeadscopeError:
    """The error for a name that is not among `known`, with the nearest spellings."""
    names = list(known)
    close = get_close_matches(name, names, n=3)
    if close:
        cure = f"Did you mean {' or '.join(close)}?"
    return HeadscopeError(f"There is no {what} called {name!r}. {cure or 'Choose from: ' + ', '.join(names) + '.'}")
