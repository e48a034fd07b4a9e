"""The real Copilot CLI, offline, against the fake model service."""

import asyncio
import os
import signal
import subprocess
import time
from contextlib import aclosing, suppress
from pathlib import Path

import pytest

from agents import Agent, BackendError, Cause, Image, Message, Text, Thought, User, fold
from agents.components import Provider
from agents.remote.github_copilot import GitHubCopilot
from tests.chatapp.pictures.card import card, saved
from tests.model_service import DROP, Gate, calling, error
from tests.server.socket_client import Client
from tests.site import PROJECT, eventually

CLI = str(PROJECT / ".tools/copilot/node_modules/.bin/copilot")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    (folder := tmp_path_factory.getbasetemp() / "data").mkdir(exist_ok=True)
    monkeypatch.setenv("PARLEY_DATA_DIR", str(folder))
    return folder / "copilot"


@pytest.fixture
def copilot(model):
    def copilot(settings=(), **fields):
        connector = GitHubCopilot(
            **{"base_url": model.url, "api_key": "the-model-key", "command": CLI, **dict(settings)}
        )
        return Agent(connector=connector, model="large", vision=True, **fields)

    return copilot


def texts(call):
    return [text for _, text in call.heard if not text.startswith("<current_datetime>")]


def copilot_site(site, model):
    backend = f'[backends.gh]\nconnector = "github-copilot"\nbase_url = "{model.url}"\ncommand = "{CLI}"\n'
    site.apply(backend + '[agents.helper]\nbackend = "gh"\nmodel = "large"')
    return site


def holders(site):
    return subprocess.run(["grep", "-rl", "My secret", site.data / "copilot"], capture_output=True).stdout


def environment(pid):
    return Path(f"/proc/{pid}/environ").read_bytes()


def processes(home):
    found = subprocess.run(["pgrep", "-f", "copilot.*--stdio"], capture_output=True, text=True).stdout.split()
    return [int(pid) for pid in found if folder_of(pid) == home]


def folder_of(pid):
    with suppress(OSError):  # It may end at any moment.
        return Path(f"/proc/{pid}/cwd").readlink()


async def test_a_conversation_goes_on_and_people_and_branches_are_kept_apart(copilot, model):
    class Motto(Provider, frozen=True):
        async def provide(self, request):
            return request.instruct("Be kind.")

    agent, ada, photo = (
        copilot(providers=[Motto()]),
        User(id="1"),
        Image(data=saved(card(), "PNG"), media_type="image/png"),
    )
    model.will({"reasoning_content": "hm"}, "Hel", "lo.")
    history = [question := Message.user("My secret", photo), await agent.run(question, user=ada)]
    assert history[1].parts == (Thought("hm"), Text("Hello."))
    assert (history[1].metadata["usage"]["input_tokens"], history[1].metadata["model"]) == (11, "large")
    await asyncio.gather(agent.run("Two", history=history, user=ada), agent.run("Mine", user=User(id="2")))
    await agent.run("Another two", history=history, user=ada)

    second, other = sorted(model.calls[1:3], key=lambda call: -len(call.heard))
    assert (second.heard[0], ("assistant", "Hello.") in second.heard, texts(second)[-1]) == (
        ("system", "Be kind."),
        True,
        "Two",
    )
    assert texts(other) == ["Be kind.", "Mine"]
    assert ("My secret" in texts(model.calls[3]), "Two" in texts(model.calls[3])) == (True, False)
    assert all("image" in dict(call.heard) for call in (model.calls[0], second, model.calls[3]))
    assert {call.key for call in model.calls} == {"the-model-key"}


async def test_it_has_no_tool_and_nothing_of_the_servers_environment(copilot, model, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "ambient")
    (note := tmp_path / "note.txt").write_text("In the file")
    model.will(
        calling("bash", {"command": f"touch {tmp_path}/made"}), calling("view", {"path": str(note)}, id="c2", index=1)
    )
    await copilot().run(f"Read @{note}")
    assert [call.tools for call in model.calls] == [[], []]
    assert ("In the file" in str(model.calls[1].body), (tmp_path / "made").exists()) == (False, False)
    assert {b"ambient" in environment(pid) for pid in processes(home)} == {False}


async def test_stopping_hangs_up_and_a_retried_half_is_folded_away(copilot, model):
    model.will("One", Gate())
    async with aclosing(copilot().stream("Hi")) as stream:
        assert await anext(stream) == Text("One")
    assert await asyncio.to_thread(model.calls[0].hung_up.wait, 10)
    model.will("Half", DROP)
    assert (await copilot().run("Hi")).parts == (Thought("Half"), Text("Hello there."))


async def test_a_cli_that_dies_fails_the_reply_and_is_started_again(copilot, model, home):
    model.will("One", Gate())
    async with aclosing(copilot().stream("Hi")) as stream:
        await anext(stream)
        for pid in processes(home):
            os.kill(pid, signal.SIGKILL)
        with pytest.raises(BackendError, match="CLI has stopped"):
            await anext(stream)
    assert (await copilot().run("Hi")).text == "Hello there."


async def test_faults_are_explained(copilot, model):
    assert await copilot().connector.models() == ["large", "small"]
    for _ in range(6):
        model.will(error(404, "No such model"))
    with pytest.raises(BackendError) as raised:
        await copilot().run("Hi")
    assert raised.value.cause == Cause.NOT_FOUND
    with pytest.raises(BackendError, match="npm install"):
        await copilot({"command": "no-such-copilot"}).run("Hi")


def test_a_session_outlasts_the_server_and_is_erased_with_its_conversation(new_site, model):
    person, conversation = copilot_site(new_site, model).person(), None
    for text in ("My secret", "Two"):
        new_site.start()
        with (client := Client(person, conversation)).socket:
            client.send(text)
            assert client.until_the_end()["status"] == "complete"
        conversation = client.conversation
        new_site.kill()
        eventually(lambda: not processes(new_site.data / "copilot"))
    assert texts(model.calls[1])[1:] == ["My secret", "Hello there.", "Two"]
    assert holders(new_site)
    new_site.start()
    person.request("POST", f"/c/{conversation}/delete/")
    new_site.let_expire(conversation)
    eventually(lambda: not holders(new_site))


async def test_after_a_stop_it_is_told_what_it_had_said(copilot, model):
    model.will("Step one", Gate())
    question, reply = Message.user("Go"), Message("assistant")
    async with aclosing(copilot().stream(question, reply=reply)) as stream:
        reply = fold(reply, [await anext(stream)])
    assert (await copilot().run("Go on", history=[question, reply])).text == "Hello there."
    assert "Step one" in texts(model.calls[1])


async def test_a_history_past_its_budget_is_trimmed(copilot):
    history = [Message(role, (Text(f"word{n} " * 600),), role) for n in range(150) for role in ("user", "assistant")]
    assert (await copilot().run("Hi", history=history)).metadata["window"]["omitted"]


async def test_an_idle_cli_and_that_of_a_test_are_stopped(copilot, home, monkeypatch):
    monkeypatch.setattr("agents.remote.github_copilot.cli.IDLE_SECONDS", 0.1)
    await copilot().run("Hi")
    await copilot({"timeout": 5}).connector.models()
    await asyncio.to_thread(eventually, lambda: not processes(home))


def test_a_chat_that_is_deleted_in_mid_reply_leaves_no_session(new_site, model):
    person = copilot_site(new_site, model).start().person()
    model.will("One", Gate())
    with (client := Client(person)).socket:
        client.send("My secret")
        client.until("grew")
        person.request("POST", f"/c/{client.conversation}/delete/")
    assert model.calls[0].hung_up.wait(20)
    time.sleep(1)  # The CLI writes as it closes the session.
    new_site.let_expire(client.conversation)
    eventually(lambda: not holders(new_site))
