"""A model service on loopback that speaks every API in `apis`, and does what a test has scripted."""

import asyncio
import json
import re
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from tests.apis import Refusal, anthropic, chat, gemini, ollama, responses
from tests.loopback import Loopback

MODELS = ["large", "small"]
_PATHS = {
    **{f"{root}/v1/chat/completions": chat for root in ("", "/openai")},
    **{f"{root}/v1/responses": responses for root in ("", "/openai")},
    **{f"{root}/v1/messages": anthropic for root in ("", "/anthropic")},
    "/v1beta/models/{model}:streamGenerateContent": gemini,
    "/api/chat": ollama,
}
_EMBEDDING_PATHS = (
    "/v1/embeddings",
    "/openai/v1/embeddings",
    "/api/embed",
    "/v1beta/models/{model}:batchEmbedContents",
)
TOPICS = [("cat", "kitten"), ("holiday", "vacation"), ("car", "automobile")]
"""An embedding counts a text's words on each of these, so a word finds its synonym."""
DROP = object()
"""A step: cut the connection."""


class Gate(threading.Event):
    """A step: say nothing more until the test calls `set`."""


@dataclass
class End:
    reason: str = "stop"


@dataclass
class Fail:
    """A step: report an error inside the stream."""

    message: str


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


def words(start, stop):
    return [f"w{number} " for number in range(start, stop)]


@dataclass
class Call:
    headers: dict
    body: dict
    api: object = chat
    path: str = ""
    port: int = 0
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def key(self):
        sent = (self.headers.get(name) for name in ("Authorization", "x-api-key", "x-goog-api-key"))
        return " ".join(filter(None, sent)).removeprefix("Bearer ")

    @property
    def model(self):
        return self.body.get("model") or self.path.partition("models/")[2].partition(":")[0]

    @property
    def heard(self):
        """Pairs such as `("user", text)`, `("image", base64)`, `("call", (name, arguments))` and `("tool", text)`."""
        pairs = self.api.heard(self.body)
        return [
            (kind, piece)
            for kind, value in pairs
            for piece in (value.split("\n\n") if isinstance(value, str) else [value])
        ]

    @property
    def messages(self):
        return [(message["role"], message["content"]) for message in self.body["messages"]]

    @property
    def tools(self):
        return list(self.api.offered(self.body))

    @property
    def results(self):
        return [content for role, content in self.api.heard(self.body) if role == "tool"]


class ModelService(Loopback):
    def __init__(self):
        self.reset()
        routes = [web.post("/v1/moderations", self._moderate), web.get("/api/tags", self._models)]
        routes += [web.get(f"{root}/models", self._models) for root in ("/v1", "/v1beta", "/openai/v1")]
        routes += [web.get("/v1/models/{model}", self._model)]
        routes += [web.post(path, self._embed) for path in _EMBEDDING_PATHS]
        super().__init__(routes + [web.post(path, partial(self._complete, api)) for path, api in _PATHS.items()])
        self.url = f"{self.origin}/v1"

    def reset(self):
        self.calls = []
        self.listing = None
        self.moderations = []
        self.moderation = None
        self.embedded = []
        self.embedding = lambda texts: None
        self._scripts = defaultdict(deque)

    def will(self, *steps, model=None):
        """Script the next call, or that to a model. A string is text, a dict a delta, and a number seconds of pause."""
        self._scripts[model].append(steps)

    async def _models(self, request):
        self.calls.append(Call(request.headers, {}))
        named = [{"name": name} for name in MODELS]
        if request.path.startswith("/v1beta"):
            methods = {**dict.fromkeys(MODELS, "generateContent"), "embedder": "embedContent"}
            named = [{"name": f"models/{n}", "supportedGenerationMethods": [method]} for n, method in methods.items()]
        is_named = request.path.startswith(("/v1beta", "/api"))
        listing = {"models": named} if is_named else {"object": "list", "data": [{"id": name} for name in MODELS]}
        return await _write(request, self.listing or Raw(200, [json.dumps(listing)]))

    async def _model(self, request):
        name = request.match_info["model"]
        return web.json_response(anthropic.described(name)) if name in MODELS else web.Response(status=404)

    async def _moderate(self, request):
        """Flags any input with the word FLAGGED in it, unless a test has set a whole response as `moderation`."""
        self.moderations.append(body := await request.json())
        inputs = body["input"] if isinstance(body["input"], list) else [body["input"]]
        flags = ["FLAGGED" in json.dumps(item) for item in inputs]
        results = [{"flagged": flag, "categories": {"violence": flag}} for flag in flags]
        return await _write(request, self.moderation or Raw(200, [json.dumps({"results": results})]))

    async def _embed(self, request):
        """A test may set `embedding` to a function of the texts that gives a whole response, a gate or nothing."""
        body = await request.json()
        texts = body.get("input") or [item["content"]["parts"][0]["text"] for item in body["requests"]]
        if isinstance(step := self.embedding(texts), Raw):
            return await _write(request, step)
        while step and not step.is_set():
            await asyncio.sleep(0.01)
        self.embedded += texts
        self.embedding_request = (request.path, body)
        rows = [[0.1, *(sum(map(re.findall(r"\w+", text.lower()).count, topic)) for topic in TOPICS)] for text in texts]
        if request.path.startswith("/v1beta"):
            return web.json_response({"embeddings": [{"values": row} for row in rows]})
        if request.path.startswith("/api"):
            return web.json_response({"embeddings": rows, "prompt_eval_count": 7})
        data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
        return web.json_response({"data": data[::-1], "usage": {"prompt_tokens": 7}})

    async def _complete(self, api, request):
        _, port = request.transport.get_extra_info("peername")
        self.calls.append(call := Call(request.headers, await request.json(), api, request.path_qs, port))
        try:
            api.check(call)
        except Refusal as refusal:
            return await _write(request, error(refusal.status, refusal.message))
        scripts = self._scripts[call.model] or self._scripts[None]
        steps = scripts.popleft() if scripts else ("Hello", " there.")
        try:
            if steps and isinstance(steps[0], Raw):
                return await _write(request, steps[0])
            return await _stream(request, call, steps)
        except asyncio.CancelledError, ConnectionError:
            call.hung_up.set()
            raise


async def _write(request, raw):
    response = web.StreamResponse(status=raw.status, headers={"Content-Type": raw.content_type, **raw.headers})
    await response.prepare(request)
    for piece in raw.pieces:
        await response.write(piece.encode() if isinstance(piece, str) else piece)
        await asyncio.sleep(0.001)
    return response


async def _stream(request, call, steps):
    response = web.StreamResponse(headers={"Content-Type": call.api.CONTENT_TYPE})
    await response.prepare(request)
    writer, reason = call.api.Writer(call), None
    await response.write(writer.begin())
    for step in steps:
        if step is DROP:
            await asyncio.sleep(0.1)
            request.transport.abort()
            return response
        match step:
            case str() | dict():
                await response.write(writer.step(step))
            case float():
                await asyncio.sleep(step)
            case Gate():
                while not step.is_set():
                    await asyncio.sleep(0.01)
            case End():
                reason = step.reason
            case Fail():
                await response.write_eof(writer.fail(step.message))
                return response
    await response.write_eof(writer.end(reason))
    return response
