"""Where things live."""

import os
from pathlib import Path

from platformdirs import user_data_path

from .errors import HeadscopeError

PACKAGE = Path(__file__).resolve().parent.parent
BUNDLED = PACKAGE / "cache"


def home() -> Path:
    """The folder of the user's studies and caches."""
    return Path(os.environ.get("HEADSCOPE_HOME") or user_data_path("headscope", appauthor=False)).expanduser()


def typed(path: str | Path) -> Path:
    """A path as the user gave it, which need not exist."""
    try:
        (found := Path(path).expanduser()).exists()
    except (OSError, RuntimeError) as error:
        raise HeadscopeError(f"{str(path)[:80]!r} cannot be used as a path. Check its spelling.") from error
    return found


def corpora() -> Path | None:
    """The user's own folder of corpora, if one is named. Headscope never writes to it."""
    folder = os.environ.get("HEADSCOPE_DATA")
    return Path(folder).expanduser() if folder else None
