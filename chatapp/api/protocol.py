"""The body of a request for a chat completion. Many clients send null for what they leave unset."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from chatapp.api.errors import ApiError

MAX_MESSAGES = 10_000
MAX_TOOLS = 128

Count = Annotated[int, Meta(ge=1, le=10_000_000)]
Stop = Annotated[str, Meta(max_length=200)]


class TextPart(Struct, tag="text"):
    text: str


class RefusalPart(Struct, tag="refusal"):
    text: str = msgspec.field(name="refusal")


class ImageUrl(Struct):
    url: str


class ImagePart(Struct, tag="image_url"):
    image_url: ImageUrl | str


class FunctionCall(Struct):
    name: str
    arguments: str = "{}"


class Call(Struct):
    id: str
    function: FunctionCall


class Said(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[TextPart | RefusalPart | ImagePart] | None = None
    name: Annotated[str, Meta(max_length=100)] | None = None
    tool_calls: Annotated[list[Call], Meta(max_length=MAX_TOOLS)] | None = None
    tool_call_id: str | None = None


class Function(Struct):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None


class Offered(Struct):
    type: Literal["function"]
    function: Function


class Schema(Struct):
    schema: dict[str, Any]


class Format(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: Schema | None = None


class StreamOptions(Struct):
    include_usage: bool | None = None


class Body(Struct):
    model: str
    messages: Annotated[list[Said], Meta(min_length=1, max_length=MAX_MESSAGES)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    tools: Annotated[list[Offered], Meta(max_length=MAX_TOOLS)] | None = None
    tool_choice: Literal["auto", "none", "required"] | Offered | None = None
    parallel_tool_calls: bool | None = None
    response_format: Format | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    max_tokens: Count | None = None
    max_completion_tokens: Count | None = None
    reasoning_effort: Annotated[str, Meta(pattern=r"^\w{1,20}$")] | None = None
    stop: Stop | Annotated[list[Stop], Meta(max_length=16)] | None = None


# Without these, the answer would lack something that the caller counts on. Each is taken at its default alone.
_UNSUPPORTED = {
    "n": (1,),
    "logprobs": (False, 0),
    "modalities": (["text"],),
    "audio": (),
    "functions": ([],),
    "web_search_options": (),
}


def decode(data: bytes) -> tuple[Body, list[str]]:
    """And the names of the parameters that Parley has no use for, such as `top_p`."""
    try:
        given = msgspec.json.decode(data)
        body = msgspec.convert(given, Body)
    except msgspec.ValidationError as error:
        raise ApiError(str(error), str(error).partition(" - at `$")[2].strip(".`") or None) from None
    except RecursionError:
        raise ApiError("The body is nested too deeply.") from None
    except ValueError as error:
        raise ApiError(f"The body is not JSON in UTF-8: {error}") from None
    for name, defaults in _UNSUPPORTED.items():
        if given.pop(name, None) not in (None, *defaults):
            raise ApiError(f"Parley does not support {name}.", name, code="unsupported_parameter")
    return body, [name for name, value in given.items() if value is not None and name not in Body.__struct_fields__]
