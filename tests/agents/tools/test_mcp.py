import asyncio
import json
import os
import signal
import socket
import sys
from contextlib import suppress

import pytest

from agents import User, calls
from agents.mcp import Http, ServerError, Stdio, listings, sessions
from agents.tools.mcp import Mcp
from tests import mcp_server
from tests.mcp_server import TOKEN, HttpServer
from tests.model_service import calling

NAMES = ["pay", "charts.draw", "refuse", "crash", "about"]


@pytest.fixture
def stdio(tmp_path):
    return Stdio(sys.executable, ["-P", mcp_server.__file__], {"RECORD": str(tmp_path / "paid"), "KEY": TOKEN})


@pytest.fixture(params=["stdio", "http", "legacy"])
def server(request, tmp_path, stdio):
    """The settings, and a function that brings the server back after it has died."""
    if request.param == "stdio":
        yield stdio, lambda: None
        return
    running = HttpServer(tmp_path, request.param).start()
    yield Http(running.url, TOKEN), lambda: (running.kill(), running.start())
    running.kill()


@pytest.fixture
def use(new_agent, model):
    async def use(server, name, arguments="{}", *, user="ann", **settings):
        model.will(calling(name, arguments))
        tools = [Mcp(server=server, names=NAMES, approval=False, **settings)]
        reply = await new_agent(tools=tools).run("Go", user=User(id=user))
        assert reply.text == "Hello there."
        return reply.parts[1]

    return use


async def test_tools_are_listed_and_give_text_images_and_errors(server, use, model):
    server, _ = server
    assert (await use(server, "pay", {"amount": 5})).text == "Paid 5."
    offered = model.calls[0].body["tools"][0]["function"]
    assert (offered["description"], offered["parameters"]["required"]) == ("Pay an amount.", ["amount"])
    chart = await use(server, "charts_draw", {"size": 1000})
    assert chart.text == "A chart.\n[Content that Parley cannot show: audio/wav]"
    assert (chart.images[0].data[1:4], len(chart.images[0].data) > 1 << 20) == (b"PNG", True)
    refusal, wrong = await use(server, "refuse"), await use(server, "pay", {"amount": "lots"})
    assert (refusal.outcome, refusal.text.endswith("Out of stock, says [secret].")) == ("failed", True)
    assert (wrong.outcome, "amount" in wrong.text) == ("failed", True)


async def test_a_server_that_dies_or_hangs_fails_its_call_and_serves_again_once_it_is_back(server, use, tmp_path):
    server, revive = server
    assert "may have taken effect" in (await use(server, "crash")).text
    revive()
    assert (await use(server, "pay", {"amount": 1})).outcome == "done"
    assert "within 1 s" in (await use(server, "pay", {"amount": 2, "seconds": 60}, timeout=1)).text
    os.kill(json.loads((await use(server, "about")).text)["pid"], signal.SIGKILL)
    revive()
    assert (await use(server, "pay", {"amount": 3})).outcome == "done"
    assert (tmp_path / "paid").read_text().split() == ["1", "2", "3"]


async def test_only_the_picked_tools_are_offered_and_they_ask_for_approval_even_if_also_listed_without(
    stdio, new_agent, model, tmp_path
):
    model.will(calling("pay", {"amount": 5}))
    reply = await new_agent(
        tools=[Mcp(server=stdio, names=["pay", "absent"]), Mcp(server=stdio, names=["pay"], approval=False)]
    ).run("Go")
    assert (model.calls[0].tools, len(calls.waiting(reply))) == (["pay", "absent"], 1)
    assert reply.metadata["notices"][0].endswith("does not list them: absent.")
    assert not (tmp_path / "paid").exists()


async def test_each_person_keeps_a_session_of_their_own_and_the_idlest_makes_room(stdio, use, monkeypatch):
    monkeypatch.setenv("PARLEY_SECRET_KEY", "not for tools")
    monkeypatch.setattr(Stdio, "max_sessions", 2)
    seen = [json.loads((await use(stdio, "about", user=user)).text) for user in "abacb"]
    pids = [about["pid"] for about in seen]
    assert [pids.index(pid) for pid in pids] == [0, 1, 0, 3, 4]
    assert ("KEY" in seen[0]["variables"], "PARLEY_SECRET_KEY" in seen[0]["variables"]) == (True, False)


async def test_a_session_ends_when_it_is_idle_but_not_under_a_call(stdio, use, monkeypatch):
    monkeypatch.setattr(sessions, "IDLE_SECONDS", 0.1)
    async with sessions.session(stdio, "ann") as client:
        pid = json.loads((await use(stdio, "about")).text)["pid"]
        await asyncio.sleep(0.3)
        assert not (await client.call_tool("pay", {"amount": 1})).is_error
    await asyncio.sleep(0.3)
    assert json.loads((await use(stdio, "about")).text)["pid"] != pid


@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", "print('Usage: …')"]])
async def test_a_server_that_never_answered_fails_its_call_and_not_the_chat(use, command):
    result = await use(Stdio(command[0], command[1:]), "pay")
    assert (result.outcome, result.text) == ("failed", "The MCP server could not be reached. The call was not made.")


async def test_a_silent_server_holds_up_only_the_first_run(new_agent, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        agent = new_agent(tools=[Mcp(server=Http(f"http://127.0.0.1:{silent.getsockname()[1]}/"), names=["pay"])])
        for patience in (0.2, 3600):
            monkeypatch.setattr(listings, "PATIENCE_SECONDS", patience)
            assert "could not be reached: pay" in (await agent.run("Hi")).metadata["notices"][0]


async def test_a_listing_that_fails_names_the_cause(tmp_path):
    running = HttpServer(tmp_path).start()
    try:
        for server, cause in [(Http(running.url, "wrong"), "HTTP 401"), (Http(running.url + "x", TOKEN), "Not Found")]:
            with pytest.raises(ServerError, match=cause):
                await server.list_tools()
    finally:
        running.kill()
    with pytest.raises(ServerError, match="connection attempts failed"):
        await Http(running.url).list_tools()


async def test_a_session_that_is_stuck_is_replaced_before_a_call_is_sent(stdio, use, monkeypatch):
    monkeypatch.setattr(sessions, "PROBE_SECONDS", 0.2)
    os.kill(stuck := json.loads((await use(stdio, "about")).text)["pid"], signal.SIGSTOP)
    try:
        assert json.loads((await use(stdio, "about")).text)["pid"] != stuck
    finally:
        with suppress(ProcessLookupError):
            os.kill(stuck, signal.SIGKILL)


async def test_an_approval_does_not_pass_to_a_namesake_on_another_server(stdio, new_agent, model, tmp_path):
    boxes = [
        Mcp(server=server, names=["pay"]) for server in (stdio, Stdio(stdio.command, ["-B", *stdio.args], stdio.env))
    ]
    model.will(calling("pay", {"amount": 5}))
    allowed = calls.decide(await new_agent(tools=boxes).run("Go"), "call_1", allow=True, by="zoë")
    await new_agent(tools=boxes[::-1]).run("Go", reply=allowed)
    assert (model.calls[0].tools, "was changed while it waited" in model.calls[1].results[0]) == (
        ["pay", "pay_2"],
        True,
    )
    assert not (tmp_path / "paid").exists()
