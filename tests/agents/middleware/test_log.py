import json
import logging
from contextlib import aclosing

import pytest

from agents import BackendError, User
from agents.middleware.log import Log
from tests.model_service import Gate, error


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "parley.runs")
    return lambda: [json.loads(record.message) for record in caplog.records if record.name == "parley.runs"]


async def test_a_run_is_one_line_without_its_content(new_agent, lines):
    await new_agent(middleware=[Log()]).run("A private matter", user=User("Zoë"))
    (line,) = lines()
    assert (
        line.items() >= {"agent": "ann", "user": "Zoë", "model": "large", "ending": "stop", "input_tokens": 11}.items()
    )
    assert "private" not in str(line)
    assert "Hello" not in str(line)


async def test_content_that_is_asked_for_cannot_forge_a_line(new_agent, lines, caplog):
    await new_agent(middleware=[Log(content=True)]).run("One\nINFO two\x1b[2J")
    assert (lines()[0]["question"], lines()[0]["answer"]) == ("One\nINFO two\x1b[2J", "Hello there.")
    assert caplog.messages[-1].isprintable()


async def test_failed_and_stopped_runs_are_logged_too(new_agent, model, lines):
    agent = new_agent(middleware=[Log()])
    model.will(error(401, "No"))
    model.will("One", Gate())
    with pytest.raises(BackendError):
        await agent.run("Hi")
    async with aclosing(agent.stream("Hi")) as stream:
        await anext(stream)
    assert [line["ending"] for line in lines()] == ["failed: auth", "stopped"]
