import socket

import pytest

from agents import Cause
from agents.middleware.retry import Retry
from tests.apis import ollama
from tests.backends import KEY, outcome
from tests.model_service import DROP, End, Fail, Gate, Raw, error

AMBIENT = """
    OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID AZURE_OPENAI_API_KEY AZURE_OPENAI_AD_TOKEN
    ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN GOOGLE_API_KEY GEMINI_API_KEY OLLAMA_API_KEY
"""


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([error(401, "Who are you?")], Cause.AUTH),
        ([error(402, "No funds")], Cause.QUOTA),
        ([error(404, "No such model")], Cause.NOT_FOUND),
        ([error(400, "prompt is too long: 9 tokens > 8 maximum")], Cause.OVERFLOW),
        ([error(400, "Blocked", code="content_filter")], Cause.FILTERED),
        ([error(422, "No")], Cause.REJECTED),
        ([error(429, "Slow down")], Cause.RATE_LIMIT),
        ([error(529, "Overloaded")], Cause.UNAVAILABLE),
        ([Raw(502, ["<html><h1>Bad gateway</h1>"], "text/html")], Cause.UNAVAILABLE),
        (["Half", Fail("The worker went away")], Cause.UNAVAILABLE),
        (["Half", DROP], Cause.DROPPED),
        ([Raw(200, [], "text/event-stream")], Cause.DROPPED),
    ],
    ids=lambda value: value if isinstance(value, Cause) else "",
)
async def test_a_fault_has_its_cause_and_keeps_what_was_said(any_agent, model, steps, cause):
    model.will(*steps)
    reply, fault = await outcome(any_agent().stream("Hi"))
    assert (fault.cause, reply.text, len(model.calls)) == (cause, "Half" if steps[0] == "Half" else "", 1)


async def test_a_filtered_reply_says_so(any_agent, model, backend):
    model.will("Some", End("content_filter"))
    assert (await any_agent().run("Hi")).metadata["finish"] == ("stop" if backend.api is ollama else "filtered")


async def test_brief_faults_are_retried_by_the_middleware_alone_as_the_backend_asks(any_agent, model):
    model.will(error(429, "Slow down", {"retry-after-ms": "10"}))
    model.will(Fail("Overloaded"))
    reply = await any_agent(chat_middleware=[Retry(first_wait=0.01)]).run("Hi")
    assert (reply.text, len(model.calls)) == ("Hello there.", 3)
    model.will(error(429, "Slow down", {"retry-after": "3600"}))
    assert (await outcome(any_agent(chat_middleware=[]).stream("Hi")))[1].retry_after == 3600


async def test_a_silent_backend_times_out(any_agent, model, backend):
    model.will("Half", Gate())
    reply, fault = await outcome(any_agent(connector=backend.connector(model, timeout=0.3)).stream("Hi"))
    assert (reply.text, fault.cause) == ("Half", Cause.TIMEOUT)


async def test_a_backend_that_is_not_running_is_unreachable(any_agent, model, backend):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        connector = backend.connector(model, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert (await outcome(any_agent(connector=connector).stream("Hi")))[1].cause == Cause.UNREACHABLE


async def test_nothing_from_the_environment_reaches_the_backend(any_agent, model, backend, monkeypatch):
    for name in AMBIENT.split():
        monkeypatch.setenv(name, "ambient")
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    monkeypatch.setenv("HTTP_PROXY", f"{model.origin}/not-a-proxy")
    for key in [KEY] if backend.use == "azure" else [KEY, ""]:
        await any_agent(connector=backend.connector(model, api_key=key)).run("Hi")
    assert "ambient" not in str([call.headers for call in model.calls])


async def test_a_proxy_that_the_admin_names_is_used(any_agent, model, backend):
    connector = backend.connector(model, base_url=f"http://backend.invalid{backend.path}", proxy=model.origin)
    reply = await any_agent(connector=connector).run("Hi")
    assert (reply.text, model.calls[0].headers["Host"]) == ("Hello there.", "backend.invalid")


async def test_a_key_follows_no_redirect(any_agent, model):
    model.will(Raw(307, [], headers={"Location": f"{model.url}/chat/completions"}))
    _, fault = await outcome(any_agent().stream("Hi"))
    assert ("redirects to" in fault.detail, len(model.calls)) == (True, 1)


async def test_a_key_that_the_backend_echoes_is_not_in_the_error(any_agent, model):
    model.will(error(401, f"Incorrect key: {KEY}"))
    assert (await outcome(any_agent().stream("Hi")))[1].detail == "HTTP 401: Incorrect key: [secret]"


async def test_nor_is_a_short_one_though_words_that_hold_it_stay(any_agent, model, backend):
    model.will(error(401, "Incorrect key: rect"))
    _, fault = await outcome(any_agent(connector=backend.connector(model, api_key="rect")).stream("Hi"))
    assert fault.detail == "HTTP 401: Incorrect key: [secret]"
