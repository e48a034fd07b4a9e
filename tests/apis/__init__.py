"""Each model API as the fake service speaks it.

A module has `check`, which raises `Refusal` for what the real service refuses; `heard`, `offered` and `schema`, which
read a request into a form that is the same for all; and a `Writer`, which turns the steps of a script into events.
"""

import json

CACHED = 4
IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")


class Refusal(Exception):  # noqa: N818
    def __init__(self, message, status=400):
        self.message, self.status = message, status


def demand(condition, message, status=400):
    if not condition:
        raise Refusal(message, status)


def event(payload):
    return f"data: {json.dumps(payload)}\n\n".encode()


def typed(kind, **fields):
    return f"event: {kind}\n".encode() + event({"type": kind, **fields})


def meaning(step):
    """A step of a script, which is written as a Chat Completions delta, as a kind and a value."""
    if isinstance(step, str):
        return "text", step
    if "tool_calls" in step:
        (call,) = step["tool_calls"]
        return "call", {"id": call["id"], **call["function"]}
    if "images" in step:
        return "image", step["images"][0]["image_url"]["url"].partition(",")[2]
    return "thought", step["reasoning"]


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]
