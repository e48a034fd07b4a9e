"""One event of a response. Servers deviate in many small ways, so nearly every field is optional."""

from typing import Any

import msgspec

from agents.connectors.openai_chat.calls import Fragment, Function


class _Piece(msgspec.Struct, gc=False):
    text: str | None = None
    thinking: list[_Piece] | str | None = None


class _Url(msgspec.Struct, gc=False):
    url: str


class _Image(msgspec.Struct, gc=False):
    image_url: _Url


class Delta(msgspec.Struct, gc=False):
    content: str | list[_Piece] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[Fragment] | None = None
    function_call: Function | None = None
    images: list[_Image] | None = None


class _Choice(msgspec.Struct, gc=False):
    index: int | None = None
    delta: Delta | None = None
    message: Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Chunk(msgspec.Struct, gc=False):
    choices: list[_Choice] | None = None
    model: str | None = None
    usage: Counts | None = None
    error: Any = None
    object: str | None = None


class Details(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class Counts(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_cache_hit_tokens: int | None = None
    prompt_tokens_details: Details | None = None
    completion_tokens_details: Details | None = None


chunks = msgspec.json.Decoder(_Chunk, strict=False)
