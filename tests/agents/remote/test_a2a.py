import asyncio
from contextlib import aclosing

import pytest
from a2a.types import Part, TaskState
from google.protobuf.json_format import ParseDict

from agents import Agent, BackendError, Cause, File, Image, Message, RunError, Text, Thought
from agents.remote.a2a import A2A
from tests.remote_services.a2a import A2AServer

PIXELS = Image(data=b"abc", media_type="image/png", name="dot.png")
REPORT = File("report.csv", data=b"a,b", media_type="text/csv")
KINDS = {"streaming": {}, "polled": {"streaming": False}, "REST": {"binding": "HTTP+JSON"}, "0.3": {"version": "0.3"}}


@pytest.fixture(params=KINDS)
def server(request):
    server = A2AServer(**KINDS[request.param])
    yield server
    server.close()


def agent(server, **settings):
    return Agent(connector=A2A(**{"base_url": server.url, **settings}), vision=True)


def says(task, text):
    return task.new_agent_message([Part(text=text)])


async def test_an_artifact_in_pieces_is_one_text_and_is_not_repeated_by_the_last_message(server):
    async def script(task):
        await task.add_artifact([Part(text="Hel")], "a")
        await asyncio.sleep(0.1)
        await task.add_artifact([Part(text="lo")], "a", append=True)
        await task.add_artifact([ParseDict({"data": {"n": 3}}, Part())], "b")
        await task.complete(says(task, "Hello"))

    server.will(script)
    assert (await agent(server).run("Hi")).text == 'Hello\n\n\n```json\n{\n  "n": 3\n}\n```\n'


async def test_files_go_both_ways(server):
    async def script(task):
        parts = [Part(raw=f.data, media_type=f.media_type, filename=f.name) for f in (PIXELS, REPORT)]
        await task.add_artifact(
            [*parts, Part(url="https://example.com/a.pdf", media_type="application/pdf")], name="Paper"
        )
        await asyncio.sleep(0.1)
        await task.complete()

    server.will(script)
    reply = await agent(server).run(Message.user("See", PIXELS, REPORT))
    assert reply.parts == (PIXELS, REPORT, File("Paper", "https://example.com/a.pdf", media_type="application/pdf"))
    assert [(part.text or part.raw, part.media_type) for part in server.messages[0].parts] == [
        ("See", ""),
        (b"abc", "image/png"),
        (b"a,b", "text/csv"),
    ]


async def test_a_task_that_needs_input_asks_and_the_answer_goes_to_that_task(server):
    async def ask(task):
        await task.add_artifact([Part(text="A draft.")], "draft")
        await task.requires_input(says(task, "Which day?"))

    server.will(ask)
    history = [question := Message.user("Book"), await agent(server).run(question)]
    history += [answer := Message.user("Monday"), await agent(server).run(answer, history=history)]
    await agent(server).run("Thanks", history=history)
    assert [message.text for message in history[1::2]] == ["A draft.\n\nWhich day?", "Heard 2."]
    assert history[1].metadata["notices"] == ["The agent is waiting for your answer."]
    first, second, third = (message.task_id for message in server.messages)
    assert (first == second != third, len(server.heard)) == (True, 1)


async def test_stopping_cancels_the_task_and_the_conversation_goes_on(server):
    async def work(task):
        await task.add_artifact([Part(text="One")])
        await asyncio.sleep(60)

    server.will(work)
    history = [Message.user("Go"), Message("assistant")]
    async with aclosing(agent(server).stream(history[0], reply=history[1])) as stream:
        assert await anext(stream) == Text("One")
    assert server.cancelled.is_set()
    assert (await agent(server).run("Again", history=history)).text == "Heard 2."


async def test_a_failed_task_says_why(server):
    server.will(lambda task: task.failed(says(task, "No flights on that day.")))
    async with aclosing(agent(server).stream("Go")) as stream:
        assert await anext(stream) == Text("No flights on that day.")
        with pytest.raises(RunError, match="task failed"):
            await anext(stream)


async def test_text_and_files_keep_their_order(server):
    async def script(task):
        await task.add_artifact(
            [Part(text="Here:"), Part(raw=b"a", media_type="application/pdf"), Part(text="Read it.")]
        )
        await task.complete()

    server.will(script)
    pdf = File("file.pdf", data=b"a", media_type="application/pdf")
    assert (await agent(server).run("Go")).parts == (Text("Here:"), pdf, Text("Read it."))


async def test_a_silent_agent_times_out_and_is_cancelled(server):
    server.will(lambda task: asyncio.sleep(60))
    with pytest.raises(BackendError) as raised:
        await agent(server, timeout=0.3).run("Go")
    assert (raised.value.cause, server.cancelled.is_set()) == (Cause.TIMEOUT, True)


@pytest.mark.parametrize(("answer", "text"), [("Done.", "Done."), ("", "Looking\n\nFound it.")])
async def test_reports_of_progress_are_thoughts_unless_they_are_all_that_is_said(a2a, answer, text):
    async def script(task):
        for report in ("Looking", "Found it", "."):
            await task.update_status(TaskState.TASK_STATE_WORKING, says(task, report))
        await task.complete(says(task, answer) if answer else None)

    a2a.will(script)
    assert (await agent(a2a).run("Go")).parts == (Thought("Looking\n\nFound it."), Text(text))


async def test_an_artifact_that_is_rewritten_leaves_its_draft_as_a_thought(a2a):
    async def script(task):
        for text in ("One", "One two", "Three"):
            await task.add_artifact([Part(text=text)], "a")
        await task.complete()

    a2a.will(script)
    assert (await agent(a2a).run("Go")).parts == (Thought("One two"), Text("Three"))


async def test_the_card_is_read_at_either_address_with_the_token(a2a):
    for url in (f"{a2a.url}/", f"{a2a.url}/.well-known/agent-card.json"):
        about = await A2A(base_url=url, token="the-token", header="X-Key").about()
        assert about == "It works. Its card says: Counter. It counts. Skills: Counting."
    assert [headers["x-key"] for headers in a2a.headers] == ["the-token"] * 2


async def test_no_message_goes_to_a_host_that_only_the_card_names():
    elsewhere, unaware = A2AServer(advertised="https://elsewhere.invalid"), A2AServer(advertised="http://0.0.0.0:1")
    with pytest.raises(BackendError, match=r"It takes messages at https://elsewhere\.invalid/a2a"):
        await agent(elsewhere).run("Hi")
    assert (await agent(unaware).run("Hi")).text == "Heard 1."
    elsewhere.close()
    unaware.close()


@pytest.mark.parametrize(
    ("status", "cause"), [(401, Cause.AUTH), (307, Cause.NOT_FOUND), (503, Cause.UNAVAILABLE), (200, Cause.UNREADABLE)]
)
@pytest.mark.parametrize("after_the_card", [False, True])
async def test_a_fault_has_its_cause_and_nothing_is_sent_twice(a2a, status, cause, after_the_card):
    if after_the_card:
        await agent(a2a).connector.about()
    a2a.refusal, a2a.headers[:] = status, []
    with pytest.raises(BackendError) as raised:
        await agent(a2a).run("Hi")
    assert (raised.value.cause, len(a2a.headers)) == (cause, 1)


async def test_an_agent_that_is_not_running_is_unreachable(a2a):
    a2a.close()
    with pytest.raises(BackendError, match="The remote agent could not be reached"):
        await agent(a2a).run("Hi")


async def test_an_artifact_that_grows_over_several_questions_is_told_once(server):
    history = []
    for number in (1, 2, 3):

        async def script(task, number=number):
            await task.add_artifact([Part(text=f"Line {number}.")], "a", append=number > 1)
            await task.requires_input(task.new_agent_message([Part(text="Total: 12"), Part(text="3 left")]))

        server.will(script)
        history += [question := Message.user("On"), await agent(server).run(question, history=history)]
    assert [reply.text for reply in history[1::2]] == [f"Line {n}.\n\nTotal: 12\n3 left" for n in (1, 2, 3)]


async def test_a_report_of_progress_does_not_cut_the_answer_in_two(a2a):
    async def script(task):
        await task.add_artifact([Part(text="print(12")], "a")
        await task.update_status(TaskState.TASK_STATE_WORKING, says(task, "50%"))
        await task.add_artifact([Part(text="34)")], "a", append=True)
        await task.complete()

    a2a.will(script)
    assert (await agent(a2a).run("Go")).parts == (Text("print(1234)"),)


async def test_stopping_cancels_a_task_that_has_had_its_answer_and_has_not_spoken_since(a2a):
    a2a.will(lambda task: task.requires_input(says(task, "Pay?")))
    history = [question := Message.user("Buy"), await agent(a2a).run(question)]
    a2a.pause = 60
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(agent(a2a).run("Yes", history=history), 0.5)
    assert a2a.cancelled.is_set()
