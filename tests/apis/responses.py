"""OpenAI's Responses API. Its model `small` does not reason, and refuses to be asked about that."""

import json
import re

from tests.apis import CACHED, demand, halves, meaning, typed

CONTENT_TYPE = "text/event-stream"


def check(call):
    body, items = call.body, call.body["input"]
    demand(body.get("store") is False, "This test's service would have kept the conversation.")
    demand(body.get("max_output_tokens", 16) >= 16, "Invalid 'max_output_tokens': expected a value >= 16.")
    demand(all("strict" in t for t in body.get("tools", []) if t["type"] == "function"), "The schema is not strict.")
    if body["model"] == "small":
        demand("include" not in body, "Encrypted content is not supported with this model.")
        demand("reasoning" not in body, "Unsupported parameter: 'reasoning.summary' is not supported with this model.")
    calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
    outputs = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
    demand(calls == outputs and len(set(calls)) == len(calls), "No tool output found for function call.")
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        if item.get("type") == "reasoning":
            sealed = item.get("encrypted_content") == _sealed(call, item["id"])
            demand(sealed, "The encrypted content gAAA... could not be verified.")
            demand(following.get("role") != "user", "Item of type 'reasoning' was provided without its following item.")
        else:
            demand("id" not in item, "Item not found. Items are not persisted when `store` is set to false.", 404)
            demand(item.get("content", True) and "name" not in (item if "role" in item else ()), "Invalid message.")
            demand(re.fullmatch(r"[\w-]{1,64}", item.get("name", "a"), re.ASCII), "Invalid 'name'.")


def _sealed(call, item_id):
    return f"{call.key} {call.body['model']} {item_id}"


def heard(body):
    if "instructions" in body:
        yield "system", body["instructions"]
    for item in body["input"]:
        if item.get("type") == "function_call":
            yield "call", (item["name"], json.loads(item["arguments"]))
        elif item.get("type") == "function_call_output":
            yield "tool", item["output"]
        elif item.get("role") == "assistant":
            yield "assistant", item["content"]
        elif item.get("role") == "user":
            for part in item["content"]:
                yield ("user", part["text"]) if "text" in part else ("image", part["image_url"].split("base64,")[-1])


def offered(body):
    return {tool["name"]: tool["parameters"] for tool in body.get("tools", [])}


def schema(body):
    return body["text"]["format"]["schema"]


class Writer:
    def __init__(self, call):
        self._call, self._open, self._output = call, None, []

    def begin(self):
        return typed("response.created", response=self._response("in_progress"))

    def step(self, step):
        kind, value = meaning(step)
        number = len(self._output) + 1
        if kind == "text":
            item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "phase": "final_answer"}
            begun = self._begin(item | {"content": [{"type": "output_text", "text": "", "annotations": []}]})
            self._open["content"][0]["text"] += value
            return begun + typed("response.output_text.delta", delta=value)
        if kind == "thought":
            item = {"type": "reasoning", "id": f"rs_{number}", "encrypted_content": "partial"}
            begun = self._begin(item | {"summary": [{"type": "summary_text", "text": ""}]})
            self._open["summary"][0]["text"] += value
            self._open["encrypted_content"] = _sealed(self._call, self._open["id"])
            return begun + typed("response.reasoning_summary_text.delta", delta=value)
        if kind == "image":
            begun = self._begin({"type": "image_generation_call", "id": f"ig_{number}", "output_format": "png"})
            self._open["result"] = value
            return begun + self._close()
        begun = self._begin(
            {"type": "function_call", "id": f"fc_{number}", "call_id": value["id"], "name": value["name"]}
        )
        self._open["arguments"] = value["arguments"]
        pieces = [typed("response.function_call_arguments.delta", delta=half) for half in halves(value["arguments"])]
        return begun + b"".join(pieces) + self._close()

    def fail(self, message):
        return typed(
            "response.failed", response=self._response("failed", error={"code": "server_error", "message": message})
        )

    def end(self, reason):
        usage = {"input_tokens": 11, "output_tokens": 7, "input_tokens_details": {"cached_tokens": CACHED}}
        details = reason and {"reason": {"length": "max_output_tokens"}.get(reason, reason)}
        status, closed = "incomplete" if reason else "completed", self._close()
        return closed + typed(
            f"response.{status}", response=self._response(status, usage=usage, incomplete_details=details)
        )

    def _response(self, status, **fields):
        return {
            "object": "response",
            "model": self._call.body["model"],
            "status": status,
            "output": self._output,
            **fields,
        }

    def _begin(self, item):
        if self._open and self._open["type"] == item["type"]:
            return b""
        closed, self._open = self._close(), item
        return closed + typed("response.output_item.added", item=item)

    def _close(self):
        item, self._open = self._open, None
        self._output += [item] if item else []
        return typed("response.output_item.done", item=item) if item else b""
