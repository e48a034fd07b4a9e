"""Gemini's `generateContent`. Its model `small` cannot think, and refuses to be asked for its thoughts."""

import base64
import json
import re

from tests.apis import CACHED, demand, meaning

CONTENT_TYPE = "text/event-stream"


def signature(model):
    return base64.b64encode(b"\0" + model.encode()).decode()


def check(call):
    body, contents = call.body, call.body["contents"]
    thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
    demand(call.model != "small" or not thinking, "Thinking is not supported by this model.")
    demand(len(thinking.keys() & {"thinkingLevel", "thinkingBudget"}) < 2, "Set only one of the level and the budget.")
    roles = "".join(content["role"][0] for content in contents)
    demand(re.fullmatch("u(mu)*", roles), "Turns must alternate, from a user to a user.")
    names = [tool["name"] for tools in body.get("tools", []) for tool in tools["functionDeclarations"]]
    asked = []
    for content in contents:
        parts = content["parts"]
        demand(parts and all(part.get("text", True) for part in parts), "contents.parts must not be empty.")
        answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
        demand([(a["name"], a.get("id")) for a in answers] == asked, "Each call needs exactly one response.")
        demand(all(isinstance(answer["response"], dict) for answer in answers), "A response must be an object.")
        calls = [part for part in parts if "functionCall" in part]
        asked = [(part["functionCall"]["name"], part["functionCall"].get("id")) for part in calls]
        names += [name for name, _ in asked]
        demand(not calls or "thoughtSignature" in calls[0], "Function call is missing a thought_signature.")
        for part in parts:
            is_bare = call.model == "painter" and content["role"] == "model" and "thoughtSignature" not in part
            demand(not is_bare, "Text part is missing a thought_signature")
            valid = (None, signature(call.model), "skip_thought_signature_validator")
            demand(part.get("thoughtSignature") in valid, "Corrupted thought signature.")
            demand(part.get("inlineData", {}).get("mimeType") != "image/gif", "Unsupported MIME type: image/gif")
    demand(all(re.fullmatch(r"[a-zA-Z_][\w.:-]{0,127}", name, re.ASCII) for name in names), "Invalid function name.")


def heard(body):
    yield from (("system", part["text"]) for part in body.get("systemInstruction", {}).get("parts", []))
    for content in body["contents"]:
        for part in content["parts"]:
            if "text" in part:
                yield "assistant" if content["role"] == "model" else "user", part["text"].removeprefix("\n\n")
            elif "inlineData" in part:
                yield "image", part["inlineData"]["data"]
            elif "functionCall" in part:
                yield "call", (part["functionCall"]["name"], part["functionCall"]["args"])
            else:
                yield "tool", *part["functionResponse"]["response"].values()


def offered(body):
    return {
        t["name"]: t["parametersJsonSchema"] for tools in body.get("tools", []) for t in tools["functionDeclarations"]
    }


def schema(body):
    return body["generationConfig"]["responseJsonSchema"]


class Writer:
    def __init__(self, call):
        self._model, self._signature = call.model, {"thoughtSignature": signature(call.model)}

    def begin(self):
        return b""

    def step(self, step):
        kind, value = meaning(step)
        if kind == "call":
            made = {"functionCall": {"name": value["name"], "args": json.loads(value["arguments"])}}
            signed, self._signature = self._signature, {}
            return self._chunk(made | signed)
        if kind == "image":
            return self._chunk({"inlineData": {"mimeType": "image/png", "data": value}})
        return self._chunk({"text": value} | ({"thought": True} if kind == "thought" else {}))

    def fail(self, message):
        return _event({"error": {"code": 503, "message": message, "status": "UNAVAILABLE"}})

    def end(self, reason):
        counts = {
            "promptTokenCount": 11,
            "candidatesTokenCount": 5,
            "thoughtsTokenCount": 2,
            "cachedContentTokenCount": CACHED,
        }
        reason = {"length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(reason, reason or "STOP")
        return self._chunk({"text": "", **self._signature}, counts, finishReason=reason)

    def _chunk(self, part, counts=None, **fields):
        candidate = {"content": {"role": "model", "parts": [part]}, "index": 0, **fields}
        return _event({"candidates": [candidate], "modelVersion": self._model, "usageMetadata": counts or {}})


def _event(payload):
    return f"data: {json.dumps(payload)}\r\n\r\n".encode()
