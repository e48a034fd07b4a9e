"""The vendors' own SDKs as judges: of our requests, by their types, and of the fake service, by reading its streams."""

import collections.abc
import types
import typing
from typing import get_type_hints

import anthropic
import msgspec
import openai
import pytest
from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming
from google import genai
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from typing_extensions import is_typeddict

from agents import Agent, Image, Message, Options, Request
from agents.embedding import embed
from tests.backends import OWN
from tests.model_service import calling

BACKENDS = {backend.use: backend for backend in OWN}
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}
STEPS = [{"reasoning": "hm"}, "Let me ", "see.", calling("add", {"a": 1})]


def add(a: int) -> int:
    """Adds."""
    return a


def fits(value, kind):
    """Strictly: an SDK's `TypedDict` names every key that its API takes."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        required = {key for key, hint in hints.items() if "Required[" in str(hint)[:30] and "Not" not in str(hint)[:30]}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= hints.keys()
            and all(fits(value[k], hints[k]) for k in value)
        )
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    kind = (int, float) if kind is float else origin or kind
    return not getattr(kind, "_is_protocol", False) and isinstance(value, kind)


async def fullest_request(model, use):
    model.will(*STEPS)
    options = Options(temperature=0.5, max_tokens=2000, reasoning_effort="low", schema=SCHEMA)
    connector = BACKENDS[use].connector(model)
    agent = Agent(
        connector=connector, model="large", instructions="Be brief.", vision=True, tools=[add], options=options
    )
    await agent.run(Message.user("See", Image(data=b"abc", media_type="image/png")))
    return model.calls[1].body


@pytest.mark.parametrize(
    ("use", "kind"),
    [
        ("openai-chat", CompletionCreateParamsStreaming),
        ("openai-responses", ResponseCreateParamsStreaming),
        ("anthropic", MessageCreateParamsStreaming),
    ],
)
async def test_a_request_with_everything_fits_the_sdks_types(model, use, kind):
    body = await fullest_request(model, use)
    assert fits(body, kind)
    assert not fits(body | {"tools": [body["tools"][0] | {"unknown": 1}]}, kind)


async def test_a_request_to_gemini_is_what_its_sdk_would_send(model):
    body = await fullest_request(model, "gemini")
    http = {"base_url": model.origin, "api_version": "v1beta"}
    async with genai.Client(api_key="key", http_options=http).aio as client:
        config = genai.types.GenerateContentConfig.model_validate_json(
            msgspec.json.encode(
                {"systemInstruction": body["systemInstruction"], "tools": body["tools"], **body["generationConfig"]}
            )
        )
        contents = [
            genai.types.Content.model_validate_json(msgspec.json.encode(content)) for content in body["contents"]
        ]
        model.will(*STEPS)
        chunks = [
            c
            async for c in await client.models.generate_content_stream(model="large", contents=contents, config=config)
        ]

    def camel(node):
        """The API takes both spellings, and the SDK mixes them."""
        if isinstance(node, dict):
            return {key.replace("_", "").lower(): camel(value) for key, value in node.items()}
        return [camel(item) for item in node] if isinstance(node, list) else node

    assert (model.calls[2].path, camel(model.calls[2].body)) == (model.calls[1].path, camel(body))
    parts = [part for chunk in chunks for part in chunk.parts]
    assert [part.text or part.function_call.args for part in parts[:4]] == ["hm", "Let me ", "see.", {"a": 1}]


async def test_a_request_for_embeddings_is_what_each_sdk_would_send_and_they_read_the_same_answer(model):
    async def ours(use):
        rows, _ = await embed(Request(messages=(), model=""), BACKENDS[use].connector(model), "small", ["cat", "car"])
        return rows, model.embedding_request

    async with openai.AsyncOpenAI(base_url=model.url, api_key="key") as client:
        answer = await client.embeddings.create(model="small", input=["cat", "car"], encoding_format="float")
    del model.embedding_request[1]["encoding_format"]  # It is the API's default, and not the SDK's.
    rows = [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]
    assert (rows, model.embedding_request) == await ours("openai-chat")

    async with genai.Client(
        api_key="key", http_options={"base_url": model.origin, "api_version": "v1beta"}
    ).aio as client:
        answer = await client.models.embed_content(model="small", contents=["cat", "car"])
    for item in model.embedding_request[1]["requests"]:
        del item["content"]["role"]  # It is optional, and means nothing here.
    assert ([item.values for item in answer.embeddings], model.embedding_request) == await ours("gemini")


async def test_anthropics_sdk_reads_the_fake_service(model):
    model.will(*STEPS)
    messages = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
    async with (
        anthropic.AsyncAnthropic(base_url=model.origin, api_key="key") as client,
        client.messages.stream(model="large", max_tokens=9, messages=messages) as stream,
    ):
        thinking, text, call = (await stream.get_final_message()).content
    assert (thinking.thinking, text.text, call.input) == ("hm", "Let me see.", {"a": 1})
    await fullest_request(model, "anthropic")
    assert len({(call.path, call.headers["anthropic-version"]) for call in model.calls}) == 1


async def test_openais_sdk_reads_the_fake_service(model):
    model.will(*STEPS)
    async with openai.AsyncOpenAI(base_url=model.url, api_key="key") as client:
        asked = [{"role": "user", "content": "Hi"}]
        *_, last = [
            event async for event in await client.responses.create(model="large", input=asked, store=False, stream=True)
        ]
    assert (last.response.output_text, last.response.output[-1].arguments) == ("Let me see.", '{"a": 1}')
