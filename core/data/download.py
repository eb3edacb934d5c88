"""Corpus files: from HEADSCOPE_DATA, or downloaded once from a pinned address. Both are checked against a hash."""

import os
from functools import cache
from hashlib import sha256
from pathlib import Path

from .. import paths
from ..errors import HeadscopeError, UnavailableError

SOURCES = {
    "blimp": "https://raw.githubusercontent.com/alexwarstadt/blimp/3e56b06fcabca9b30822fc66435fca6b1aa40bb1/data/"
}
TIMEOUT_SECONDS = 10


@cache
def hashes() -> dict[str, str]:
    """The SHA-256 of each file, by its path in a folder of corpora."""
    lines = Path(__file__).with_name("corpora.sha256").read_text(encoding="utf-8").splitlines()
    return dict(line.split() for line in lines)


def location(name: str) -> Path:
    return (paths.corpora() or paths.home() / "corpora") / name


def read(name: str) -> bytes:
    """The bytes of a corpus file such as `blimp/wh_island.jsonl`."""
    path = location(name)
    if not path.is_file():
        if paths.corpora():
            raise UnavailableError(
                f"HEADSCOPE_DATA names {paths.corpora()}, which has no {name}. "
                "Add the file, or unset HEADSCOPE_DATA to have it downloaded."
            )
        _download(name, path)
    content = path.read_bytes()
    if sha256(content).hexdigest() != hashes()[name]:
        cure = "Replace it with the original." if paths.corpora() else "Delete it to have it downloaded again."
        raise HeadscopeError(f"{path} is not the published file: its SHA-256 hash is wrong. {cure}")
    return content


def _download(name: str, path: Path) -> None:
    import pooch

    corpus, file = name.split("/")
    mirror = os.environ.get("HEADSCOPE_MIRROR")
    url = f"{mirror.rstrip('/')}/{name}" if mirror else SOURCES[corpus] + file
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, hashes()[name], file, path.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
    except OSError as error:
        raise UnavailableError(
            f"Could not download {url} ({type(error).__name__}). "
            "Check the connection, or set HEADSCOPE_DATA to a folder that holds the corpus."
        ) from error
    except ValueError as error:
        raise UnavailableError(
            f"The download of {url} has the wrong SHA-256 hash and was discarded. "
            "A proxy or a sign-in page may be in the way; try again from another network."
        ) from error
