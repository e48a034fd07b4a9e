"""A model service whose every word is unique and names its reader, and which can be made to misbehave."""

import asyncio
import json
import random
import re
import time
from itertools import count

from aiohttp import web

from tests.loopback import Loopback
from tests.model_service import calling

PACE = 0.1


class Backend(Loopback):
    def __init__(self, seed):
        self.stalled_until = self.endless_until = self.reset_at = 0
        self._random, self._numbers = random.Random(seed), count()
        super().__init__([web.post("/v1/chat/completions", self._complete)])
        self.url = f"{self.origin}/v1"

    async def _complete(self, request):
        messages, began = (await request.json())["messages"], time.monotonic()
        question = next(message["content"] for message in reversed(messages) if message["role"] == "user")
        reader, pays = re.match(r"u\d+", question)[0], question.endswith("pay") and messages[-1]["role"] == "user"
        await (response := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)

        async def say(delta, reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            await response.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

        for _ in count() if began < self.endless_until else range(self._random.randint(1, 5 if pays else 40)):
            if began < self.reset_at:
                request.transport.abort()
                return response
            form = self._random.choices(["{} ", "**{}** ", "{}\n\n", "\n- {} "], [12, 1, 1, 1])[0]
            await say({"content": form.format(f"{reader}w{next(self._numbers)}")})
            await asyncio.sleep(max(PACE, self.stalled_until - time.monotonic()))
        if pays:
            amount = next(self._numbers)
            await say(calling("pay", {"amount": amount, "seconds": self._random.random()}, id=f"call_{amount}"))
        await say({}, "tool_calls" if pays else "stop")
        await response.write_eof(b"data: [DONE]\n\n")
        return response
