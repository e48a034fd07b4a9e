import asyncio
import time
from email.utils import formatdate

import pytest

from agents import Agent, BackendError, Cause, Progress
from agents.connectors.openai_chat import OpenAIChat
from agents.middleware.retry import Retry
from tests.model_service import DROP, error


def agent(model, **settings):
    return Agent(connector=OpenAIChat(base_url=model.url), model="m", chat_middleware=[Retry(**settings)])


@pytest.fixture
def waits(monkeypatch):
    """The retry's own waits, which are noted and skipped."""
    noted = []

    class Clock:
        async def sleep(seconds):  # noqa: N805
            noted.append(seconds)
            await asyncio.sleep(0)

    monkeypatch.setattr("agents.middleware.retry.asyncio", Clock)
    return noted


async def test_every_agent_retries_brief_faults_with_growing_waits(model, waits):
    model.will(error(503, "busy"))
    model.will(DROP)
    assert (await Agent(connector=OpenAIChat(base_url=model.url), model="m").run("hi")).text == "Hello there."
    assert waits == [pytest.approx(0.5, rel=0.25), pytest.approx(1, rel=0.25)]


async def test_an_agents_own_retry_replaces_the_default_one(model, waits):
    for _ in range(9):
        model.will(error(500, "down"))
    with pytest.raises(BackendError, match="down"):
        await agent(model, attempts=2).run("hi")
    assert len(model.calls) == 2


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (lambda: {"Retry-After": "7"}, 7, 7),
        (lambda: {"Retry-After": "7", "retry-after-ms": "1500"}, 1.5, 1.5),
        (lambda: {"Retry-After": formatdate(time.time() + 25, usegmt=True)}, 10, 25),
        (lambda: {"Retry-After": "soon"}, 0.3, 0.7),
    ],
)
async def test_retry_after_is_honoured_and_the_wait_is_shown(model, waits, headers, least, most):
    model.will(error(429, "slow down", headers()))
    first, *_ = [update async for update in agent(model).stream("hi")]
    assert isinstance(first, Progress)
    assert "Trying again in" in first.label
    assert len(waits) == 1
    assert least <= waits[0] <= most


@pytest.mark.parametrize(
    "steps",
    [
        [error(401, "bad key")],
        [error(429, "pay up", code="insufficient_quota")],
        [error(429, "come back tomorrow", {"Retry-After": "86400"})],
        ["Half a", DROP],
    ],
)
async def test_nothing_is_retried_that_waiting_cannot_mend_or_that_has_begun(model, waits, steps):
    model.will(*steps)
    with pytest.raises(BackendError) as raised:
        await agent(model).run("hi")
    assert raised.value.cause in (Cause.AUTH, Cause.QUOTA, Cause.RATE_LIMIT, Cause.DROPPED)
    assert (len(model.calls), waits) == (1, [])
