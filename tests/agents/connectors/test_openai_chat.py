import asyncio
import json
import socket
from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import Agent, BackendError, Cause, Image, Message, Options, Request, Text, Thought, fold
from agents.connectors.openai_chat import OpenAIChat
from agents.connectors.openai_chat.response import decode
from tests.model_service import DROP, End, Gate, Raw, error, event
from tests.samples import sample

HI = Request(messages=(Message.user("hi"),), model="m")


async def outcome(stream):
    """The folded reply, and the error that ended it, if any."""
    updates = []
    try:
        async for update in stream:
            updates.append(update)
    except BackendError as fault:
        return fold(Message("m"), updates), fault
    return fold(Message("m"), updates), None


def ask(model, **settings):
    return outcome(OpenAIChat(**{"base_url": model.url, **settings})(HI))


def thought(reply):
    return "".join(part.text for part in reply.parts if isinstance(part, Thought))


async def pieces_of(*pieces):
    for piece in pieces:
        yield piece


async def test_hi_is_one_small_request_with_nothing_unset_in_it(model):
    reply = await Agent(connector=OpenAIChat(base_url=model.url, api_key="sk-1"), model="large").run("hi")
    (call,) = model.calls
    messages = [{"role": "user", "content": "hi"}]
    assert call.body == {
        "model": "large",
        "messages": messages,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    assert call.headers["Authorization"] == "Bearer sk-1"
    assert (reply.text, reply.metadata["finish"], reply.metadata["model"]) == ("Hello there.", "stop", "large")


async def test_instructions_options_and_images_go_out_in_order(model):
    connector = OpenAIChat(base_url=model.url, token_limit_field="max_completion_tokens")
    options = Options(temperature=0, max_tokens=50, reasoning_effort="low")
    agent = Agent(connector=connector, model="m", instructions="Be brief.", options=options, vision=True)
    await agent.run(Message.user(Image(data=b"abc", media_type="image/png"), "or", Image("https://example.com/b.jpg")))
    (call,) = model.calls
    content = [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,YWJj"}},
        {"type": "text", "text": "or"},
        {"type": "image_url", "image_url": {"url": "https://example.com/b.jpg"}},
    ]
    assert call.messages == [("system", "Be brief."), ("user", content)]
    assert call.body.items() >= {"temperature": 0, "max_completion_tokens": 50, "reasoning_effort": "low"}.items()


async def test_nothing_from_the_environment_reaches_the_backend(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    monkeypatch.setenv("HTTP_PROXY", f"{model.origin}/not-a-proxy")
    assert (await ask(model))[1] is None
    assert "ambient" not in str(model.calls[0].headers)


async def test_a_proxy_that_the_admin_names_is_used(model):
    reply, _ = await ask(model, base_url="http://backend.invalid/v1", proxy=model.origin)
    assert (reply.text, model.calls[0].headers["Host"]) == ("Hello there.", "backend.invalid")


async def test_a_key_follows_no_redirect(model):
    model.will(Raw(307, [], headers={"Location": f"{model.url}/chat/completions"}))
    _, fault = await ask(model, api_key="sk-1")
    assert "redirects to" in fault.detail
    assert len(model.calls) == 1


async def test_a_key_that_the_backend_echoes_is_not_in_the_error(model):
    model.will(error(401, "Incorrect key: sk-secret"))
    _, fault = await ask(model, api_key="sk-secret")
    assert (fault.cause, fault.detail) == (Cause.AUTH, "HTTP 401: Incorrect key: [key]")


async def test_closing_the_stream_hangs_up_on_the_backend(model):
    model.will("One", Gate())
    async with aclosing(Agent(connector=OpenAIChat(base_url=model.url), model="m").stream("hi")) as stream:
        assert await anext(stream) == Text("One")
    assert await asyncio.to_thread(model.calls[0].hung_up.wait, 10)


@pytest.mark.parametrize(("reason", "finish"), [("length", "length"), ("content_filter", "filtered"), ("eos", "stop")])
async def test_the_finish_reason_is_kept(model, reason, finish):
    model.will("Some", End(reason))
    assert (await ask(model))[0].metadata["finish"] == finish


@pytest.mark.parametrize(
    ("steps", "cause", "detail"),
    [
        ([error(402, "No funds")], Cause.QUOTA, "HTTP 402: No funds"),
        ([error(404, "No such model")], Cause.NOT_FOUND, "No such model"),
        ([error(429, "Slow down")], Cause.RATE_LIMIT, "HTTP 429"),
        ([error(400, "Blocked", code="content_filter")], Cause.FILTERED, "Blocked"),
        ([Raw(422, ['{"detail": [{"msg": "Extra input"}]}'])], Cause.REJECTED, "Extra input"),
        ([Raw(500, ['{"error": "out of memory"}'])], Cause.UNAVAILABLE, "HTTP 500: out of memory"),
        ([Raw(200, ["<html><style>p{}</style><p>Sign in</p>"], "text/html")], Cause.UNREADABLE, "A web page: Sign in"),
        ([Raw(200, ['{"error": {"message": "Not loaded"}}'])], Cause.UNAVAILABLE, "Not loaded"),
        ([Raw(200, [event({"choices": [{"index": 1, "delta": {}}]})])], Cause.UNREADABLE, "second choice"),
        ([Raw(200, ['data: {"choices": [{"del'])], Cause.DROPPED, "choices"),
        (["Half", End("error")], Cause.UNAVAILABLE, "'error'"),
        (["Half", DROP], Cause.DROPPED, ""),
        ([DROP], Cause.DROPPED, ""),
    ],
)
async def test_faults_are_sorted_by_cause(model, steps, cause, detail):
    model.will(*steps)
    reply, fault = await ask(model)
    assert (fault.cause, reply.text) == (cause, "Half" if steps[0] == "Half" else "")
    assert detail in fault.detail


async def test_a_silent_backend_times_out(model):
    model.will("Half", Gate())
    reply, fault = await ask(model, timeout=1)
    assert (reply.text, fault.cause) == ("Half", Cause.TIMEOUT)


async def test_a_backend_that_is_not_running_is_unreachable(model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        _, fault = await ask(model, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert fault.cause == Cause.UNREACHABLE


@pytest.mark.parametrize("suffix", ["/", " ", "\n", "/chat/completions", "/chat/completions/ ", "/models"])
async def test_a_base_url_as_people_paste_it_is_mended(model, suffix):
    assert await OpenAIChat(base_url=f" {model.url}{suffix}").models() == ["large", "small"]


@pytest.mark.parametrize("host", ["127.0.0.256", "[1.2]", "127.0.0.1:99999", "a..invalid"])
async def test_an_address_that_cannot_exist_is_explained(host):
    with pytest.raises(BackendError) as raised:
        await OpenAIChat(base_url=f"http://{host}/v1").models()
    assert raised.value.cause in (Cause.SETUP, Cause.UNREACHABLE)


async def test_a_base_url_without_v1_is_told_so(model):
    with pytest.raises(BackendError, match=f"may lack /v1: try {model.url}"):
        await OpenAIChat(base_url=model.origin).models()


@pytest.mark.parametrize(
    "url",
    ["", "example.com/v1", "ftp://a/v1", "https://me:pw@a/v1", "https://a/v1?key=1", "http://a:80o/v1", "http://["],
)
def test_what_is_no_base_url_is_refused(url):
    with pytest.raises(ValueError, match="base_url must"):
        OpenAIChat(base_url=url)


async def test_every_quirk_gives_its_reply_over_http_and_cut_at_every_byte(model):
    for quirk in json.loads(sample("quirks.json").read_text()):
        expect = quirk["expect"]
        model.will(Raw(quirk["status"], quirk["body"], quirk["content_type"]))
        outcomes = [await ask(model)]
        if quirk["status"] == 200:
            body = "".join(quirk["body"]).replace("\n", "\r\n").encode()
            outcomes.append(await outcome(decode(pieces_of(*(bytes([byte]) for byte in body)), "m")))
        for reply, fault in outcomes:
            got = (reply.text, thought(reply), "failed" if fault else "complete")
            assert got == (expect.get("text", ""), expect.get("thought", ""), expect["status"]), quirk["name"]
            calls = [{"name": call.name, "arguments": json.loads(call.arguments)} for call in reply.calls]
            assert calls == expect.get("tool_calls", []), quirk["name"]
            assert expect.get("error_contains", "") in str(fault), quirk["name"]


@pytest.mark.parametrize(
    ("name", "text", "thought_length", "finish", "tokens"),
    [
        ("openai-chat/text", "The capital of the UK is London.", 0, "stop", (78, 9)),
        ("openai-chat/reasoning-budget-exhausted", "", 0, "length", (16, 16)),
        ("azure/chat-text", "1, 2, 3.", 0, "stop", (7, 8)),
        ("deepseek/text", "1, 2, 3.", 0, "stop", (11, 8)),
        ("deepseek/reasoning", "391", 38, "stop", (98, 15)),
        ("groq/text", "stream identity probe", 0, "stop", (42, 4)),
        ("mistral/text", "1, 2, 3", 0, "stop", (22, 8)),
        ("mistral/reasoning", "144", 174, "stop", (31, 66)),
        ("openrouter/text", "1\n2\n3", 0, "stop", (15, 9)),
        ("openrouter/reasoning", "2 + 2 = 4", 51, "stop", (43, 36)),
        ("ollama/compat-reasoning", "1  \n2  \n3", 119, "stop", (74, 53)),
        ("llamacpp/text", "cedar", 0, "stop", (19, 7)),
    ],
)
async def test_recorded_responses_are_read_rightly(model, name, text, thought_length, finish, tokens):
    model.will(Raw(200, [sample(f"recorded/{name}.sse").read_bytes()], "text/event-stream"))
    reply, fault = await ask(model)
    assert (fault, reply.text, len(thought(reply)), reply.metadata["finish"]) == (None, text, thought_length, finish)
    assert (reply.metadata["usage"]["input_tokens"], reply.metadata["usage"]["output_tokens"]) == tokens


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("openai-chat/error-parameter.json", 400, Cause.REJECTED),
        ("openai-responses/error-context.json", 400, Cause.OVERFLOW),
        ("deepseek/error-context.json", 400, Cause.OVERFLOW),
        ("llamacpp/error-context.json", 400, Cause.OVERFLOW),
        ("ollama/compat-error-context.json", 400, Cause.OVERFLOW),
        ("mistral/error-model.json", 400, Cause.NOT_FOUND),
        ("gemini/error-bad-key.json", 400, Cause.AUTH),
        ("openrouter/error-in-stream.sse", 200, Cause.REJECTED),
    ],
)
async def test_recorded_errors_get_their_cause(model, path, status, cause):
    model.will(Raw(status, [sample(f"recorded/{path}").read_bytes()]))
    assert (await ask(model))[1].cause == cause


keys = st.sampled_from(["choices", "delta", "content", "error", "usage", "index", "finish_reason", "message", "code"])
scalars = st.none() | st.integers() | st.text(max_size=3)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3))


@given(st.lists(st.one_of(values.map(event), st.binary(max_size=8), st.just(b"data: [DONE]\n")), max_size=4))
async def test_any_body_ends_in_a_reply_or_a_backend_error(pieces):
    reply, fault = await outcome(decode(pieces_of(*pieces), "m"))
    assert bool(fault) != ("finish" in reply.metadata)
