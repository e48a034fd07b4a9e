"""The caller's messages as the framework's."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from agents import Image, Message, Part, Text, ToolCall, ToolResult, calls
from chatapp import pictures
from chatapp.api import recollection
from chatapp.api.access import Admission
from chatapp.api.errors import ApiError
from chatapp.api.protocol import ImagePart, Said

MAX_IMAGES = 100

# Not the event loop's own few threads, which a request with many images would take from every reply.
_converters = ThreadPoolExecutor(2, "converter")


async def read(given: Sequence[Said], admission: Admission) -> tuple[list[Message], list[Message]]:
    """The history, which is cut to the window, and what never is: system text, the last question and what follows."""
    agent = admission.agent.name
    _check_images(given, admission)
    kept = await recollection.recall(admission.user.pk, agent, [s.tool_calls[0].id for s in given if s.tool_calls])
    system, messages = list[Message](), list[Message]()
    for at, said in enumerate(given):
        parts = await _parts(said, f"messages[{at}].content")
        if said.role == "tool":
            messages[-1:] = [_answered(messages[-1] if messages else Message(""), said, parts, at)]
            continue
        _check_answered(messages)
        if said.role == "user":
            messages.append(Message(said.name or "user", parts, "user"))
        elif said.role != "assistant":
            system.append(Message("", parts, "system"))
        else:
            made = [ToolCall(c.id, c.function.name, c.function.arguments) for c in said.tool_calls or ()]
            sent = Message(agent, (*parts, *made))
            messages.append(recollection.whole(sent, kept.get(made[0].id) if made else None))
    _check_answered(messages)
    last = max((at for at, message in enumerate(messages) if message.role == "user"), default=0)
    return messages[:last], system + messages[last:]


def _check_images(given: Sequence[Said], admission: Admission) -> None:
    counts = [sum(isinstance(p, ImagePart) for p in s.content) if isinstance(s.content, list) else 0 for s in given]
    if sum(counts) > MAX_IMAGES:
        raise ApiError(f"A request can hold up to {MAX_IMAGES} images.", "messages")
    if counts[-1] and given[-1].role == "user" and not admission.sees:
        raise ApiError(f"{admission.agent.name} cannot see images.", f"messages[{len(given) - 1}].content")


def _check_answered(messages: Sequence[Message]) -> None:
    if messages and (unanswered := calls.open_calls(messages[-1])):
        raise ApiError(f"The tool call {unanswered[0].id!r} needs a tool message after it.", "messages")


def _answered(reply: Message, said: Said, parts: Sequence[Part], at: int) -> Message:
    if all(call.id != said.tool_call_id for call in calls.open_calls(reply)):
        raise ApiError("A tool message has to answer a call in the message before it.", f"messages[{at}].tool_call_id")
    content = Message("", tuple(parts))
    return replace(
        reply, parts=(*reply.parts, ToolResult(said.tool_call_id or "", content.text, images=tuple(content.images)))
    )


async def _parts(said: Said, param: str) -> tuple[Part, ...]:
    if not isinstance(said.content, list):
        if said.content is None and said.role != "assistant":
            raise ApiError("Only an assistant's message can be without content.", param)
        return (Text(said.content),) if said.content else ()
    if said.role in ("system", "developer") and any(isinstance(part, ImagePart) for part in said.content):
        raise ApiError("A system message holds only text.", param)
    return tuple(
        [await _image(part, param) if isinstance(part, ImagePart) else Text(part.text) for part in said.content]
    )


async def _image(part: ImagePart, param: str) -> Image:
    url = part.image_url if isinstance(part.image_url, str) else part.image_url.url
    if url[:8].lower().startswith(("https://", "http://")):
        try:
            return Image(url)
        except ValueError:
            raise ApiError("An image's URL is malformed.", param, code="invalid_image_url") from None
    return await asyncio.get_running_loop().run_in_executor(_converters, _converted, url, param)


def _converted(url: str, param: str) -> Image:
    """As an upload is, so that a photo loses its location, and any backend takes it."""
    try:
        data = Image(url).data
    except ValueError:
        data = b""
    if not data:
        raise ApiError("An image is an http(s) URL, or a data: URL in base64.", param, code="invalid_image_url")
    try:
        picture = pictures.normalise(data)
    except pictures.UnreadableError as error:
        raise ApiError(f"An image {error}", param, code="invalid_image") from None
    return Image(data=picture.data, media_type=picture.media_type, width=picture.width, height=picture.height)
