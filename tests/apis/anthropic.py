"""Anthropic's Messages API. `large` thinks adaptively and binds its thoughts; `small` thinks only within a budget."""

import json
import re
from hashlib import sha256

from tests.apis import CACHED, IMAGE_TYPES, demand, halves, meaning, typed

CONTENT_TYPE = "text/event-stream"
THINKING = {"large": ["adaptive"], "small": ["enabled", "disabled"]}


def described(model):
    types = {kind: {"supported": kind in THINKING[model]} for kind in ("adaptive", "enabled", "disabled")}
    return {"id": model, "max_tokens": 64_000, "capabilities": {"thinking": {"supported": True, "types": types}}}


def check(call):
    body, messages, thinking = call.body, call.body["messages"], call.body.get("thinking")
    demand(call.headers.get("anthropic-version"), "anthropic-version: header is required")
    demand(0 < body.get("max_tokens", 0) <= 64_000, "max_tokens: Field required")
    demand(not body.keys() & {"temperature", "top_p", "top_k"}, "temperature: Extra inputs are not permitted")
    demand(messages[0]["role"] == messages[-1]["role"] == "user", "This model does not support assistant prefill.")
    if thinking:
        demand(thinking["type"] in THINKING.get(body["model"], ["adaptive"]), "thinking.type is not supported")
        demand(1024 <= thinking.get("budget_tokens", 1024) < max(body["max_tokens"], 1025), "Invalid budget_tokens")
        demand("block_binding" not in thinking or "anthropic-beta" in call.headers, "block_binding needs its header")
    demand("effort" not in body.get("output_config", {}) or body["model"] != "small", "effort is not supported")
    if output := body.get("output_config", {}).get("format"):
        demand(output["schema"].get("additionalProperties") is False, "'additionalProperties' must be set to false")
    ids = [block["id"] for message in messages for block in message["content"] if block["type"] == "tool_use"]
    demand(len(set(ids)) == len(ids), "`tool_use` ids must be unique")
    for index, message in enumerate(messages):
        before = messages[index - 1]["content"] if index else []
        _check_blocks(message, [block["id"] for block in before if block["type"] == "tool_use"])
        for block in (block for block in message["content"] if block["type"] == "thinking"):
            text, _, prefix = block["signature"].partition(" ")
            demand(text == _digest([body["model"], block["thinking"]]), "Invalid `signature` in `thinking` block")
            is_bound = body["model"] == "large" and "drop_block" not in str(thinking)
            demand(
                not is_bound or prefix == _prefix(body, messages[:index]),
                "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the"
                ' block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".',
            )


def _check_blocks(message, open_ids):
    blocks = message["content"]
    kinds = " ".join(block["type"] for block in blocks)
    demand(blocks and not kinds.endswith("thinking"), "A message needs content, and cannot end with thinking.")
    demand(not re.search("tool_use.* text", kinds), "`tool_use` ids were found without `tool_result` blocks after them")
    results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
    demand(
        results == open_ids == [block.get("tool_use_id") for block in blocks[: len(open_ids)]], "Results must match."
    )
    for block in blocks:
        demand(block.get("text", "a").strip(), "text content blocks must contain non-whitespace text")
        if block["type"] == "tool_use":
            demand(
                re.fullmatch(r"[\w-]+ [\w-]{1,64}", f"{block['id']} {block['name']}", re.ASCII), "Invalid id or name"
            )
            demand(isinstance(block["input"], dict), "input: Input should be a valid dictionary")
        if block["type"] == "image":
            demand(message["role"] == "user", "Only a user's turn can hold an image.")
            demand(block["source"].get("media_type", "image/png") in IMAGE_TYPES, "Invalid media_type")


def _prefix(body, messages):
    return _digest([body.get("system"), body.get("tools"), messages])


def _digest(value):
    return sha256(json.dumps(value).encode()).hexdigest()[:12]


def heard(body):
    yield from (("system", block["text"]) for block in body.get("system", []))
    for message in body["messages"]:
        for block in message["content"]:
            match block["type"]:
                case "text":
                    yield message["role"], block["text"]
                case "image":
                    yield "image", block["source"].get("data") or block["source"]["url"]
                case "tool_use":
                    yield "call", (block["name"], block["input"])
                case "tool_result":
                    yield "tool", block["content"]


def offered(body):
    return {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}


def schema(body):
    return body["output_config"]["format"]["schema"]


class Writer:
    def __init__(self, call):
        self._body, self._index, self._open, self._thought, self._reason = call.body, -1, None, "", "end_turn"

    def begin(self):
        usage = {
            "input_tokens": 5,
            "cache_read_input_tokens": CACHED,
            "cache_creation_input_tokens": 2,
            "output_tokens": 1,
        }
        message = {"id": "m", "type": "message", "role": "assistant", "model": self._body["model"], "content": []}
        return typed("message_start", message=message | {"usage": usage}) + typed("ping")

    def step(self, step):
        kind, value = meaning(step)
        if kind == "text":
            return self._begin(type="text", text="") + self._delta(type="text_delta", text=value)
        if kind == "thought":
            self._thought += value
            return self._begin(type="thinking", thinking="", signature="") + self._delta(
                type="thinking_delta", thinking=value
            )
        self._reason, begun = "tool_use", self._begin(type="tool_use", id=value["id"], name=value["name"], input={})
        pieces = [self._delta(type="input_json_delta", partial_json=half) for half in halves(value["arguments"])]
        return begun + b"".join(pieces) + self._close()

    def fail(self, message):
        return typed("error", error={"type": "overloaded_error", "message": message})

    def end(self, reason):
        delta = {"stop_reason": {"length": "max_tokens", "content_filter": "refusal"}.get(reason, self._reason)}
        return self._close() + typed("message_delta", delta=delta, usage={"output_tokens": 7}) + typed("message_stop")

    def _begin(self, **block):
        if self._open == block["type"]:
            return b""
        closed = self._close()
        self._open, self._index = block["type"], self._index + 1
        return closed + typed("content_block_start", index=self._index, content_block=block)

    def _delta(self, **delta):
        return typed("content_block_delta", index=self._index, delta=delta)

    def _close(self):
        kind, self._open, signed = self._open, None, b""
        if kind == "thinking":
            signature = f"{_digest([self._body['model'], self._thought])} {_prefix(self._body, self._body['messages'])}"
            signed, self._thought = self._delta(type="signature_delta", signature=signature), ""
        return signed + typed("content_block_stop", index=self._index) if kind else b""
