"""Corpus files: from HEADSCOPE_DATA, or downloaded once from a pinned address. Both are checked against a hash."""

import io
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

lazy import pooch

from .. import paths
from ..errors import HeadscopeError, UnavailableError

_GITHUB = "https://raw.githubusercontent.com"
SOURCES = {
    "blimp": f"{_GITHUB}/alexwarstadt/blimp/3e56b06fcabca9b30822fc66435fca6b1aa40bb1/data/{{file}}",
    "hans": f"{_GITHUB}/tommccoy1/hans/7299f6f657089ce06a0f98e7e81f8d0f5b7741ce/{{file}}",
    "ud": f"{_GITHUB}/UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8/{{file}}",
    "mnli": "https://huggingface.co/datasets/nyu-mll/glue/resolve/bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/"
    "mnli/validation_matched-00000-of-00001.parquet",
    "other_suites/clams": f"{_GITHUB}/aaronmueller/clams/36b5c9a56ecc51d3eedb6c1a85b805085d631c71/{{file}}",
    "other_suites/rublimp": f"{_GITHUB}/RussianNLP/RuBLiMP/9f0d8dfa993b2c0f0acf12660258540376779543/datasets/{{file}}",
}
TIMEOUT_SECONDS = 10
"""Of silence from the server."""
DEADLINE_SECONDS = 300
"""For a whole file, however steadily its bytes arrive."""
LARGEST_BYTES = 100 << 20
"""Several times the largest corpus file."""


@cache
def hashes() -> dict[str, str]:
    """The SHA-256 of each file, by its path in a folder of corpora."""
    lines = Path(__file__).with_name("corpora.sha256").read_text(encoding="utf-8").splitlines()
    return dict(line.split() for line in lines)


def location(name: str) -> Path:
    return (paths.corpora() or paths.home() / "corpora") / name


def read(name: str, fingerprint: Callable[[bytes], str] = lambda content: sha256(content).hexdigest()) -> bytes:
    """The bytes of a corpus file such as `blimp/wh_island.jsonl`."""
    path = location(name)
    fetched = not path.is_file()
    if fetched:
        if paths.corpora():
            raise UnavailableError(
                f"HEADSCOPE_DATA names {paths.corpora()}, which has no {name}.",
                "Add the file, or unset HEADSCOPE_DATA to have it downloaded.",
            )
        _download(name, path)
    content = path.read_bytes()
    if fingerprint(content) == hashes()[name]:
        return content
    if fetched:
        path.unlink()
        raise UnavailableError(
            f"The download of {_url(name)} has the wrong SHA-256 hash and was discarded.",
            "A proxy or a sign-in page may be in the way; try again from another network.",
        )
    cure = "Replace it with the original." if paths.corpora() else "Delete it to have it downloaded again."
    raise HeadscopeError(f"{path} is not the published file: its SHA-256 hash is wrong.", cure)


def _url(name: str) -> str:
    corpus = next(each for each in SOURCES if name.startswith(f"{each}/"))
    file = name.removeprefix(f"{corpus}/")
    mirror = os.environ.get("HEADSCOPE_MIRROR")
    return f"{mirror.rstrip('/')}/{name}" if mirror else SOURCES[corpus].format(file=file)


def _download(name: str, path: Path) -> None:
    def save(url: str, temporary: str, _: object) -> None:
        Path(temporary).write_bytes(_fetch(url))

    url = _url(name)
    cure = "Check the connection, or set HEADSCOPE_DATA to a folder that holds the corpus."
    pooch.get_logger().setLevel("WARNING")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        pooch.retrieve(url, None, path.name, path.parent, downloader=save)
    except TimeoutError as error:
        raise UnavailableError(f"The download of {url} did not end within {DEADLINE_SECONDS} seconds.", cure) from error
    except OSError as error:
        raise UnavailableError(f"Could not download {url} ({type(error).__name__}).", cure) from error


class _Received(io.BytesIO):
    def write(self, chunk: Any, /) -> int:
        if self.tell() > LARGEST_BYTES:
            raise UnavailableError(
                f"The server sent over {LARGEST_BYTES >> 20} MB, which is more than any corpus file has.",
                "Check HEADSCOPE_MIRROR, or try again from another network.",
            )
        return super().write(chunk)


def _fetch(url: str) -> bytes:
    """In a thread, because a read that is fed a byte now and then never times out."""
    outcome: Future[bytes] = Future()

    def receive(buffer: _Received) -> None:
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, buffer, None)
            outcome.set_result(buffer.getvalue())
        except Exception as error:  # It is raised again in the thread that waits.
            outcome.set_exception(error)

    # Closing the buffer ends a late thread at its next write.
    with _Received() as buffer:
        threading.Thread(target=receive, args=(buffer,), daemon=True).start()
        return outcome.result(DEADLINE_SECONDS)
