"""As much of the Hugging Face hub as a download needs, on loopback."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants

_API = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?/?")
_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


class Hub:
    def __init__(self):
        self.commits, self.branches = {}, {}
        self.gated = set()
        self.withheld = set()
        """Files whose download fails."""
        self.requests = []

    def publish(self, name, folder, branch="main"):
        """Give the commit."""
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        self.commits[name, commit], self.branches[name, branch] = files, commit
        return commit

    @property
    def weights_sent(self):
        return [path for method, path in self.requests if method == "GET" and path.endswith((".safetensors", ".bin"))]

    def answer(self, path):
        """The status, the headers and the body."""
        api, file = _API.fullmatch(path), _FILE.fullmatch(path)
        name, revision = (api[1], api[3] or "main") if api else file.groups()[:2] if file else ("", "")
        commit = self.branches.get((name, unquote(revision)), revision)
        if (name, "main") not in self.branches:
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        if (files := self.commits.get((name, commit))) is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        tags = {each: hashlib.sha1(content).hexdigest() for each, content in files.items()}
        if api:
            tree = [{"type": "file", "path": each, "size": len(files[each]), "oid": tags[each]} for each in files]
            return 200, {}, json.dumps(tree if api[2] == "tree" else {"id": name, "sha": commit}).encode()
        if name in self.gated:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        if file[3] in self.withheld:
            return 403, {}, b""
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{tags[file[3]]}"'}, files[file[3]]


@contextmanager
def serving(cache, patch):
    """A hub that the client of this process asks instead of the real one, with an empty cache."""
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append((self.command, path := urlsplit(self.path).path))
            status, headers, body = hub.answer(path)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        patch.setattr(constants, "ENDPOINT", address)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
        patch.setattr(constants, "HF_HUB_CACHE", str(cache))
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
