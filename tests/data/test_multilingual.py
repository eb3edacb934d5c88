"""The suite `multilingual`, and its downloads."""

import threading
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from headscope.core.data import catalogue, download
from headscope.core.data.suites import open_suite
from headscope.core.errors import UnavailableError

from .files import published

FILE = "other_suites/clams/fr_evalset/simple_agrmt.txt"
CONTENT = "True\télise plonge\nFalse\télise plongent\n".encode()


def test_seven_constructions_in_five_languages_and_controls_that_are_not_agreement():
    suite = open_suite("multilingual")
    agreement = [name for name in suite.select() if "agreement" in suite.phenomena[name]]
    assert list(Counter(map(suite.construction, agreement)).values()) == [5] * 7
    assert Counter(map(suite.language, suite.select())) == {
        "English": 11,
        "French": 7,
        "German": 7,
        "Hebrew": 7,
        "Russian": 11,
    }
    assert len({catalogue.title(name) for name in suite.select() if catalogue.description(name)}) == 43


def test_no_sentence_is_in_two_splits_or_two_paradigms(blimp):
    published("other_suites/clams")
    suite = open_suite("multilingual")
    paradigms = [suite.paradigm(name) for name in suite.select() if suite.language(name) in ("English", "Russian")]
    sentences = [each for paradigm in paradigms for each in (*paradigm.good, *paradigm.bad)]
    assert len(set(sentences)) == len(sentences)
    assert all(140 <= paradigm.size <= 1000 for paradigm in paradigms)


@pytest.fixture
def mirror(no_blimp, monkeypatch):
    """A loopback server, which sends a byte at a time if the test sets a pause."""
    served, done = {"pause": 0, "paths": []}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served["paths"].append(self.path)
            with suppress(OSError):
                for byte in b"HTTP/1.0 200 OK\r\n\r\n" + CONTENT:
                    self.wfile.write(bytes([byte]))
                    done.wait(served["pause"])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HEADSCOPE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(download.hashes(), FILE, sha256(CONTENT).hexdigest())
        yield served
        done.set()
        server.shutdown()


def test_clams_is_downloaded_and_given_a_capital_and_a_full_stop(mirror):
    item = open_suite("multilingual").paradigm("fr_simple_agrmt").listed[0]
    assert (item.good, item.bad, mirror["paths"]) == ("Élise plonge.", "Élise plongent.", [f"/{FILE}"])


def test_a_mirror_that_drips_bytes_meets_a_deadline(mirror, monkeypatch, home):
    mirror["pause"] = 1
    monkeypatch.setattr(download, "DEADLINE_SECONDS", 0.2)
    with pytest.raises(UnavailableError, match="did not end within"):
        download.read(FILE)
    assert not [path for path in home.rglob("*") if path.is_file()]
