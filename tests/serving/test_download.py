"""A model's download that is cut off, as the Pruning page meets it."""

import hashlib
import json
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from benchmarks import browser as driver
from headscope import core

from .. import tiny
from ..pages.browsing import environment, expect

MODEL, COMMIT, WEIGHTS = "someone/tiny", "a" * 40, "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    """As much of Hugging Face as one model needs. While `server.cutting`, no more than half of its weights get out."""

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self._begin(200, self.server.files[self._name])

    def do_GET(self):
        if self.path.startswith("/api/"):
            self._begin(200, body := json.dumps(self._listing()).encode())
            self.wfile.write(body)
            return
        whole = self.server.files[self._name]
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self._begin(206 if start else 200, whole, start)
        self.wfile.write(whole[start : len(whole) // 2 if self.server.cutting and self._name == WEIGHTS else None])
        self.server.asked.append((self._name, start))

    @property
    def _name(self):
        return self.path.rpartition("/")[2]

    def _listing(self):
        files = self.server.files
        if "/tree/" in self.path:
            return [
                {"type": "file", "path": name, "size": len(body), "oid": _tag(body)} for name, body in files.items()
            ]
        return {"id": MODEL, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}

    def _begin(self, status, whole, start=0):
        self.send_response(status)
        self.send_header("Content-Length", len(whole) - start)
        self.send_header("ETag", f'"{_tag(whole)}"')
        self.send_header("X-Repo-Commit", COMMIT)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.end_headers()


def _tag(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture
def hub(tiny_gpt2):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {file.name: file.read_bytes() for file in tiny_gpt2.iterdir()}
        server.cutting, server.asked = False, []
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_is_cut_off_is_finished_from_the_page(tabs, hub, home, tmp_path):
    def machine(name):
        endpoint = f"http://127.0.0.1:{hub.server_port}"
        hidden = ["HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"]
        return environment(home, without=hidden, HF_HOME=str(tmp_path / name), HF_ENDPOINT=endpoint)

    pairs = tiny.own_pairs(tmp_path / "mine.csv", tiny.PARADIGMS[:1], pairs=4)
    command = [*driver.HEADSCOPE, "attribute", "mine", "--model", MODEL, "--suite", pairs]
    subprocess.run(command, env=machine("where it was made"), check=True)
    core.share("mine")
    hub.cutting = True
    with driver.server(machine("without the model")) as address:
        page = tabs(f"{address}/Pruning?study=mine&off=1.2")
        expect(page.get_by_text("could not be downloaded")).to_be_visible()
        hub.cutting, hub.asked = False, []
        page.get_by_role("button", name="Try again").first.click()
        expect(page.get_by_text("Live, on mine.csv: 1 head off")).to_be_visible()
    assert [name for name, _ in hub.asked] == [WEIGHTS]
