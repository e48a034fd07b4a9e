import time
from typing import Any

from daphne import ws_protocol
from django.conf import settings

MAX_FRAMES_A_SECOND = 500
MAX_WAITING = 1000
MAX_BACKLOG = 64 * 1024 * 1024
"""In bytes, of all sockets together."""
SMALL = 64 * 1024
TEXT_FRAME = b"\x81"

_holding: set[Socket] = set()


class Socket(ws_protocol.WebSocketProtocol):  # type: ignore[misc]
    """Daphne would parse and queue whatever arrives, however fast. A page that is dropped sends its commands again."""

    _second = _frames = _partial = 0

    @property
    def backlog(self) -> int:
        return self._partial + int(self.application_queue.size)

    def onFrameBegin(self) -> None:  # noqa: N802
        super().onFrameBegin()
        second = int(time.monotonic())
        self._second, self._frames = second, self._frames + 1 if second == self._second else 1
        if self._frames > MAX_FRAMES_A_SECOND or self.application_queue.qsize() > MAX_WAITING:
            self._drop("Too many frames at once.")

    def onMessageFrameBegin(self, length: int) -> None:  # noqa: N802
        if self.message_data_total_length + length > settings.MAX_MESSAGE_BYTES:
            self._drop(f"A message can have up to {settings.MAX_MESSAGE_BYTES:,} bytes.", 1009)
        super().onMessageFrameBegin(length)

    def onMessageFrameData(self, payload: bytes) -> None:  # noqa: N802
        super().onMessageFrameData(payload)
        self._partial += len(payload)
        if self.backlog > SMALL and not self.failedByMe:
            _holding.add(self)
            _holding.difference_update([socket for socket in _holding if socket.backlog <= SMALL])
            if sum(socket.backlog for socket in _holding) > MAX_BACKLOG:
                max(_holding, key=lambda socket: socket.backlog)._drop("Too many large messages at once.")

    def onMessageEnd(self) -> None:  # noqa: N802
        self._partial = 0
        super().onMessageEnd()

    def onClose(self, *args: Any) -> None:  # noqa: N802
        _holding.discard(self)
        if self.failedByMe:  # Daphne keeps a closed protocol for another second.
            self.frame_data = self.message_data = None
            while not self.application_queue.empty():
                self.application_queue.get_nowait()
        super().onClose(*args)

    def serverSend(self, *args: Any) -> None:  # noqa: N802
        if self.state == self.STATE_OPEN:  # The application hears only later that it is closing.
            super().serverSend(*args)

    def sendData(self, data: bytes, *args: Any, **kwargs: Any) -> None:  # noqa: N802
        """Twisted would queue even a word, until the loop has found its socket writable. That suits only pongs."""
        transport = self.transport
        if data.startswith(TEXT_FRAME) and not (transport.dataBuffer or transport._tempDataLen or self.send_queue):
            sent = transport.writeSomeData(data)
            data = data[sent:] if isinstance(sent, int) else data  # Twisted deals with a lost connection.
        if data:
            super().sendData(data, *args, **kwargs)

    def _drop(self, reason: str, code: int = 1008) -> None:
        _holding.discard(self)
        self.sendCloseFrame(code=code, reasonUtf8=reason.encode())
        self.transport.doWrite()  # The reason goes out if it can. A peer that does not read is not waited for.
        self.failedByMe = True
        self.dropConnection(abort=True)
