"""The only fake in the suite: a Chat Completions service on loopback that does what a test has scripted."""

import asyncio
import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile

from aiohttp import web

MODELS = ["large", "small"]
DROP = object()
"""A step: cut the connection."""


class Gate(threading.Event):
    """A step: say nothing more until the test calls `set`."""


@dataclass
class End:
    reason: str = "stop"


@dataclass
class Raw:
    """A whole response, written one piece at a time."""

    status: int
    pieces: list
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


def error(status, message, headers=None, **fields):
    return Raw(status, [json.dumps({"error": {"message": message, **fields}})], headers=headers or {})


def calling(name, arguments="{}", *, id="call_1", index=0):
    """A step: call a tool. `arguments` is a dict, or the very text that the model wrote."""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": arguments}
    return {"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}


def event(payload):
    return f"data: {json.dumps(payload)}\n\n".encode()


def words(start, stop):
    return [f"w{number} " for number in range(start, stop)]


@dataclass
class Call:
    headers: dict
    body: dict
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def messages(self):
        return [(message["role"], message["content"]) for message in self.body["messages"]]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        return [content for role, content in self.messages if role == "tool"]


class ModelService:
    def __init__(self):
        self.reset()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.origin = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        self.url = f"{self.origin}/v1"

    def reset(self):
        self.calls = []
        self.listing = None
        self.moderations = []
        self.moderation = None
        self._scripts = deque()

    def will(self, *steps):
        """Script the next call. A string is text, a dict is a delta, and a number is a pause in seconds."""
        self._scripts.append(steps)

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self):
        app = web.Application(client_max_size=100 << 20)
        app.add_routes([web.get("/v1/models", self._models), web.post("/v1/chat/completions", self._complete)])
        app.add_routes([web.post("/v1/moderations", self._moderate)])
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _models(self, request):
        self.calls.append(Call(dict(request.headers), {}))
        listing = Raw(200, [json.dumps({"object": "list", "data": [{"id": name} for name in MODELS]})])
        return await _write(request, self.listing or listing)

    async def _moderate(self, request):
        """Flags any input with the word FLAGGED in it, unless a test has set a whole response as `moderation`."""
        self.moderations.append(body := await request.json())
        inputs = body["input"] if isinstance(body["input"], list) else [body["input"]]
        flags = ["FLAGGED" in json.dumps(item) for item in inputs]
        results = [{"flagged": flag, "categories": {"violence": flag}} for flag in flags]
        return await _write(request, self.moderation or Raw(200, [json.dumps({"results": results})]))

    async def _complete(self, request):
        self.calls.append(call := Call(dict(request.headers), await request.json()))
        if problem := _problem(call.body):
            return await _write(request, error(400, problem))
        steps = self._scripts.popleft() if self._scripts else ("Hello", " there.")
        try:
            if steps and isinstance(steps[0], Raw):
                return await _write(request, steps[0])
            return await _stream(request, call.body["model"], steps)
        except (asyncio.CancelledError, ConnectionError):
            call.hung_up.set()
            raise


def _problem(body):
    """What the strictest real servers refuse."""
    messages = body["messages"]
    shape = "".join("c" if "tool_calls" in m else m["role"][0] for m in messages if m["role"] != "system")
    if not re.fullmatch("(u(ct+)*a)*u(ct+)*", shape):
        return f"Roles must alternate, from a user to a user or a tool: {shape}"
    for index, message in enumerate(messages):
        content, calls = message["content"], message.get("tool_calls", [])
        if not (content or calls) or (message["role"] != "user" and isinstance(content, list)):
            return "Every message needs content, and only a user's may hold images."
        answered = [m["tool_call_id"] for m in takewhile(lambda m: m["role"] == "tool", messages[index + 1 :])]
        if calls and answered != [call["id"] for call in calls]:
            return "Each call needs its result directly after it."
        if any(not re.fullmatch(r"[\w-]{1,64}", call["function"]["name"]) for call in calls):
            return "A tool's name is not valid."
        for call in calls:
            json.loads(call["function"]["arguments"])
    return "The list of tools is empty." if body.get("tools") == [] else None


async def _write(request, raw):
    response = web.StreamResponse(status=raw.status, headers={"Content-Type": raw.content_type, **raw.headers})
    await response.prepare(request)
    for piece in raw.pieces:
        await response.write(piece.encode() if isinstance(piece, str) else piece)
        await asyncio.sleep(0.001)
    return response


async def _stream(request, model, steps):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    ending = End("tool_calls" if any(isinstance(step, dict) and "tool_calls" in step for step in steps) else "stop")
    for step in steps:
        if step is DROP:
            await asyncio.sleep(0.1)
            request.transport.abort()
            return response
        match step:
            case str() | dict():
                delta = {"content": step} if isinstance(step, str) else step
                await response.write(event({"model": model, "choices": [{"index": 0, "delta": delta}]}))
            case float():
                await asyncio.sleep(step)
            case Gate():
                while not step.is_set():
                    await asyncio.sleep(0.01)
            case End():
                ending = step
    usage = {"prompt_tokens": 11, "completion_tokens": 7}
    await response.write(event({"choices": [{"index": 0, "delta": {}, "finish_reason": ending.reason}]}))
    await response.write_eof(event({"choices": [], "usage": usage}) + b"data: [DONE]\n\n")
    return response
