"""Copilot Studio on loopback. Unless a test has scripted its activities, it says how many messages it has heard."""

import asyncio
import json
import threading
from collections import deque
from uuid import uuid4

from aiohttp import web

from tests.loopback import Loopback

PATH = "/copilotstudio/dataverse-backed/authenticated/bots/cr_helper/conversations"


class Studio(Loopback):
    def __init__(self):
        self.conversations, self.tokens, self.greeting = {}, [], ""
        self.scripts, self.hung_up = deque(), threading.Event()
        super().__init__([web.post(PATH, self._begin), web.post(PATH + "/{id}", self._turn)])
        self.url = f"{self.origin}{PATH}?api-version=2022-03-01-preview"

    def will(self, *activities):
        """A number is a pause, and a `web.Response` the whole answer."""
        self.scripts.append(activities)

    @property
    def heard(self):
        return [[activity.get("text") for activity in activities] for activities in self.conversations.values()]

    async def _begin(self, request):
        self.conversations[name := str(uuid4())] = []
        return await self._answer(request, name, [{"type": "message", "text": self.greeting}] * bool(self.greeting))

    async def _turn(self, request):
        if (heard := self.conversations.get(name := request.match_info["id"])) is None:
            return web.json_response({"code": "NotFound", "message": "Conversation not found"}, status=404)
        script = self.scripts.popleft() if self.scripts else [{"type": "message", "text": f"Heard {len(heard) + 1}."}]
        if isinstance(script[0], web.Response):
            return script[0]
        heard.append((await request.json())["activity"])
        return await self._answer(request, name, script)

    async def _answer(self, request, name, activities):
        self.tokens.append(request.headers["Authorization"].removeprefix("Bearer "))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "x-ms-conversationid": name})
        await response.prepare(request)
        try:
            for activity in activities:
                if isinstance(activity, int | float):
                    await asyncio.sleep(activity)
                else:
                    data = json.dumps({"conversation": {"id": name}, **activity})
                    await response.write(f"event: activity\ndata: {data}\n\n".encode())
        except asyncio.CancelledError:
            self.hung_up.set()
            raise
        await response.write_eof(b"event: end\ndata: end\n\n")
        return response
