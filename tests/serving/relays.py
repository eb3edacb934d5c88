"""Ways to stand between a browser and a server, all on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from threading import Thread

from benchmarks.browser import free_port

from ..conftest import lacking

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:FRONT;
    location / {
      proxy_pass http://127.0.0.1:BACK;
      proxy_http_version 1.1;
      proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
      proxy_set_header X-Forwarded-For $remote_addr;
    }
  }
}
"""


@contextmanager
def nginx(folder, front, back):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or lacking("nginx on the PATH")
    (folder / "nginx.conf").write_text(NGINX_CONFIG.replace("FRONT", str(front)).replace("BACK", str(back)))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield
        finally:
            process.kill()


class Forward:
    """Passes bytes on unchanged, as `ssh -R` does. It can lose them, and drop its connections."""

    def __init__(self, back):
        self.back, self.port = back, free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.losing = False
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._open = []

    def __enter__(self):
        Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._open.append(self._listener)
        self.drop()

    def drop(self):
        connections, self._open = self._open, []
        _close(*connections)
        self.losing = False

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                try:
                    far = socket.create_connection(("127.0.0.1", self.back))
                except OSError:
                    near.close()
                    continue
                self._open += [near, far]
                for ends in ((near, far), (far, near)):
                    Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.losing:
                    target.sendall(data)
        _close(source, target)


def _close(*connections):
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
        connection.close()
