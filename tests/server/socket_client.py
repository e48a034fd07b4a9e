import json
import re
from uuid import uuid4

from websockets.sync.client import connect


class Client:
    """Speaks the page's protocol in a new conversation."""

    def __init__(self, person, conversation=None, **options):
        options = {"origin": person.site.url, "additional_headers": {"Cookie": person.headers["Cookie"]}, **options}
        self.socket = connect(
            f"ws://127.0.0.1:{person.site.port}/socket", proxy=None, max_size=None, **options
        ).__enter__()
        self.conversation, self.frames = conversation or str(uuid4()), []
        self.command("follow", seq=0)
        self.until("current", "snapshot")

    def command(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, "conversation": self.conversation, **fields}))

    def send(self, text="Hi", **fields):
        self.command("send", **{"id": str(uuid4()), "agent": "helper", "text": text, **fields})

    def until(self, *kinds):
        while True:
            self.frames.append(frame := json.loads(self.socket.recv(timeout=60)))
            if frame["type"] in kinds:
                return frame

    def until_the_end(self):
        while "status" not in (frame := self.until("grew")):
            pass
        return frame

    @property
    def reply_id(self):
        return re.findall(r'id="turn-([^"]+)"', str(self.frames))[-1]
