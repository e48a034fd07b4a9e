"""Ollama's `/api/chat`."""

import base64
import json

from tests.apis import chat, demand, meaning

CONTENT_TYPE = "application/x-ndjson"

offered = chat.offered


def check(call):
    body = call.body
    demand(body.get("truncate") is body.get("shift") is False, "This test's service would have cut the prompt.")
    demand(body["options"].get("num_ctx"), "This test's service would have had a window of 4,096 tokens.")
    demand(body.get("think") in (None, True, False, "low", "medium", "high", "max"), "invalid think value")
    demand(body["messages"][-1]["role"] in ("user", "tool"), "The model would go on with its own turn.")
    for message in body["messages"]:
        demand(isinstance(message["content"], str), "cannot unmarshal array into Go struct field of type string")
        demand(message["role"] != "tool" or message["tool_name"], "A result needs its tool's name.")
        for image in message.get("images", []):
            base64.b64decode(image, validate=True)
        for made in message.get("tool_calls", []):
            demand(isinstance(made["function"]["arguments"], dict), "cannot unmarshal string into arguments")


def heard(body):
    for message in body["messages"]:
        yield from [(message["role"], message["content"])] * bool(message["content"])
        yield from (("image", image) for image in message.get("images", []))
        yield from (
            ("call", (c["function"]["name"], c["function"]["arguments"])) for c in message.get("tool_calls", [])
        )


def schema(body):
    return body["format"]


class Writer:
    def __init__(self, call):
        self._model = call.body["model"]

    def begin(self):
        return b""

    def step(self, step):
        kind, value = meaning(step)
        if kind == "call":
            function = {"name": value["name"], "arguments": json.loads(value["arguments"])}
            return self._line({"tool_calls": [{"id": value["id"], "function": function}]})
        return self._line({"content" if kind == "text" else "thinking": value})

    def fail(self, message):
        return json.dumps({"error": message}).encode() + b"\n"

    def end(self, reason):
        return self._line({}, done=True, done_reason=reason or "stop", prompt_eval_count=11, eval_count=7)

    def _line(self, message, **fields):
        line = {
            "model": self._model,
            "message": {"role": "assistant", "content": "", **message},
            "done": False,
            **fields,
        }
        return json.dumps(line).encode() + b"\n"
