"""A stand-in for Hugging Face that serves one folder as one model."""

import hashlib
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "parley/toy"
SLICE = 256 * 1024


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.folder = folder
        self.requests = []
        self.pause = 0
        self.tamper = lambda weights: weights

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def downloads(self):
        """The byte at which each request for the weights began."""
        return [r.start for r in self.requests if r.command == "GET" and r.path.endswith(".safetensors")]


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))
        self.server.requests.append(self)
        prefix, _, name = self.path.rpartition("/")
        if prefix != f"/{MODEL}/resolve/main":
            self.send_error(401)
            return b""
        content = (self.server.folder / name).read_bytes()
        self.send_response(206 if self.start else 200)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("Content-Length", str(len(content) - self.start))
        self.end_headers()
        return content[self.start :]

    def do_GET(self):
        content, pause = self.do_HEAD(), 0
        if self.path.endswith(".safetensors"):
            content, pause = self.server.tamper(content), self.server.pause
        with suppress(ConnectionError):
            for start in range(0, len(content), SLICE):
                self.wfile.write(content[start : start + SLICE])
                time.sleep(pause)

    def log_message(self, *args):
        pass
