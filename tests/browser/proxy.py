"""A TCP proxy on loopback between the browser and a site, which a test can make as bad as a real network."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, site):
        self.blocks_websockets = False
        self.is_down = False
        self.answers = threading.Event()  # While it is clear, requests get through but nothing comes back.
        self.answers.set()
        self._port, self._open = site.port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        _in_background(self._accept)

    def cut(self):
        while self._open:
            with self._open.pop() as connection, suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                browser, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._port))
                self._open += [browser, server]
                _in_background(self._relay, browser, server, True)
                _in_background(self._relay, server, browser, False)

    def _relay(self, source, target, is_request):
        with suppress(OSError):
            while (data := source.recv(65536)) and not self.is_down:
                if is_request and self.blocks_websockets and b"Upgrade: websocket" in data:
                    source.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
                    break
                if is_request or self.answers.is_set():
                    target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()
