"""Chat Completions, as the strictest of its servers have it."""

import json
import re
from itertools import takewhile

from tests.apis import CACHED, demand, event

CONTENT_TYPE = "text/event-stream"


def check(call):
    body, messages = call.body, call.body["messages"]
    shape = "".join("c" if "tool_calls" in m else m["role"][0] for m in messages)
    demand(
        re.fullmatch("s?(u(ct+)*a)*u(ct+)*", shape), f"Roles must alternate, from a user to a user or a tool: {shape}"
    )
    demand(None not in body.values() and body.get("tools") != [], "A parameter is null or empty.")
    for index, message in enumerate(messages):
        content, calls = message.get("content"), message.get("tool_calls", [])
        demand(content or calls, "Every message needs content.")
        demand(message["role"] == "user" or not isinstance(content, list), "Only a user's message may hold images.")
        answered = [m["tool_call_id"] for m in takewhile(lambda m: m["role"] == "tool", messages[index + 1 :])]
        demand(not calls or answered == [c["id"] for c in calls], "Each call needs its result directly after it.")
        is_bare = body["model"] == "deepseek" and calls and "reasoning_content" not in message
        demand(not is_bare, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        for made in calls:
            demand(re.fullmatch(r"[\w-]{1,64}", made["function"]["name"], re.ASCII), "A tool's name is not valid.")
            demand(0 < len(made["id"]) <= 40, "A call's id is too long.")
            demand(isinstance(json.loads(made["function"]["arguments"]), dict), "Arguments must be an object.")


def heard(body):
    for message in body["messages"]:
        role, content = message["role"], message.get("content") or []
        for part in [{"text": content}] if isinstance(content, str) else content:
            yield (role, part["text"]) if "text" in part else ("image", part["image_url"]["url"].split("base64,")[-1])
        for made in message.get("tool_calls", []):
            yield "call", (made["function"]["name"], json.loads(made["function"]["arguments"]))


def offered(body):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", [])}


def schema(body):
    return body["response_format"]["json_schema"]["schema"]


class Writer:
    def __init__(self, call):
        self._model, self._reason = call.body["model"], "stop"

    def begin(self):
        return b""

    def step(self, step):
        delta = {"content": step} if isinstance(step, str) else step
        self._reason = "tool_calls" if "tool_calls" in delta else self._reason
        return event({"model": self._model, "choices": [{"index": 0, "delta": delta}]})

    def fail(self, message):
        return event({"error": {"message": message, "type": "server_error"}})

    def end(self, reason):
        usage = {"prompt_tokens": 11, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": CACHED}}
        last = {"index": 0, "delta": {}, "finish_reason": reason or self._reason}
        return event({"choices": [last]}) + event({"choices": [], "usage": usage}) + b"data: [DONE]\n\n"
