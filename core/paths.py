"""Where things live."""

import os
from pathlib import Path

from platformdirs import user_data_path

PACKAGE = Path(__file__).resolve().parent.parent
BUNDLED = PACKAGE / "cache"


def home() -> Path:
    """The folder of the user's studies and caches."""
    return Path(os.environ.get("HEADSCOPE_HOME") or user_data_path("headscope", appauthor=False)).expanduser()


def corpora() -> Path | None:
    """The user's own folder of corpora, if one is named. Headscope never writes to it."""
    folder = os.environ.get("HEADSCOPE_DATA")
    return Path(folder).expanduser() if folder else None
