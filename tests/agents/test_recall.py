from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import (
    Agent,
    BackendError,
    History,
    Image,
    Message,
    Request,
    RunError,
    Text,
    ToolCall,
    ToolResult,
    User,
    fold,
    tokens,
)
from agents.context.summary import Summary
from agents.middleware.fallback import Fallback
from agents.middleware.guard import Guard
from agents.middleware.redact import Redact
from agents.recall import STAND_IN
from tests.model_service import calling, error

OVERFLOW = error(400, "This model's maximum context length is 8192 tokens.")


def turns(count, size=300):
    pairs = [(Message.user(f"q{n} ".ljust(size, ".")), Message("ann", (Text("a" * size),))) for n in range(count)]
    return [message for pair in pairs for message in pair]


def questions(call):
    return [content.split()[0] for role, content in call.messages if role == "user"]


async def test_the_oldest_whole_turns_are_left_out_of_a_full_window_and_the_reply_says_how_many(new_agent, model):
    reply = await new_agent(context_tokens=1000).run("now", history=turns(10))
    assert (questions(model.calls[0]), reply.metadata["window"]["omitted"]) == (["q8", "q9", "now"], 16)


async def test_an_image_that_the_model_cannot_see_takes_no_room(new_agent):
    earlier = [Message.user(Image("https://example.com/a.png"), "Look"), Message("ann", (Text("Nice"),))]
    assert (await new_agent(context_tokens=1000).run("now", history=earlier)).metadata["window"]["omitted"] == 0


@given(st.lists(st.tuples(st.integers(1, 900), st.integers(0, 900)), max_size=25), st.integers(600, 3000))
async def test_any_history_fits_in_whole_turns_with_each_call_beside_its_result(sizes, window):
    history, asked = [], []
    for index, (question, result) in enumerate(sizes):
        traffic = (ToolCall(str(index), "t", state="claimed"), ToolResult(str(index), "r" * result)) if result else ()
        history += [Message.user("q" * question), Message("ann", (*traffic, Text("a")))]

    async def listen(request, call_next):
        asked.append(request)
        yield Text("a")

    await Agent(connector=None, model="m", name="ann", context_tokens=window, chat_middleware=[listen]).run(
        "now", history=history
    )
    *kept, _ = asked[0].messages
    assert (len(kept) % 2, kept) == (0, history[len(history) - len(kept) :])
    assert tokens.of_request(asked[0]) <= window * 0.75 + 1


async def test_a_full_window_keeps_its_beginning_for_many_turns_so_that_backends_can_cache_it(new_agent, model):
    agent, history = new_agent(context_tokens=4000), []
    for number in range(80):
        question = Message.user(f"q{number} ".ljust(200, "."))
        history += [question, await agent.run(question, history=history)]
    moves = [a.messages != b.messages[: len(a.messages)] for a, b in pairwise(model.calls)]
    assert 2 <= sum(moves) <= 6


async def test_no_more_of_a_long_history_is_read_than_fits(new_agent):
    stored, read = turns(5000), []

    async def load(count):
        read.append(count)
        return stored[len(stored) - sum(read) :][:count]

    await new_agent(context_tokens=8000).run("now", history=History(len(stored), load))
    fits = 6000 // tokens.of_message(stored[0], Request(messages=(), model="m"))
    assert sum(read) <= fits + 2


async def test_an_overflow_is_recovered_from_and_later_turns_do_not_run_into_it_again(new_agent, model):
    model.will(OVERFLOW)
    agent, history = new_agent(), turns(8)
    reply = await agent.run(question := Message.user("now"), history=history)
    assert (reply.text, questions(model.calls[1])) == ("Hello there.", ["q4", "q5", "q6", "q7", "now"])
    await agent.run("next", history=[*history, question, reply])
    assert questions(model.calls[2])[0] == "q4"


async def test_an_overflow_after_a_tool_has_run_does_not_run_it_again(new_agent, model):
    ran = []

    def act() -> None:
        ran.append(1)

    model.will(calling("act"))
    model.will(OVERFLOW)
    await new_agent(tools=[act]).run("now", history=turns(8))
    assert (ran, model.calls[2].results, questions(model.calls[2])[0]) == ([1], ["null"], "q4")


async def test_a_message_that_overflows_by_itself_fails_clearly(new_agent, model):
    for _ in range(9):
        model.will(OVERFLOW)
    with pytest.raises(BackendError, match="too long for this model"):
        await new_agent().run("now", history=turns(2))
    assert questions(model.calls[-1]) == ["now"]


async def test_instructions_take_the_users_name_and_their_date_and_a_name_stays_text(new_agent, model):
    zone = ZoneInfo("Pacific/Kiritimati")
    await new_agent(instructions="{{ user }}; {{date}}; {{ other }}").run("Hi", user=User("Zoë\n{{ date }}", zone))
    assert model.calls[0].messages[0][1] == f"Zoë {{{{ date }}}}; {datetime.now(zone):%A, %Y-%m-%d}; {{{{ other }}}}"


async def test_a_summary_stands_in_for_what_was_dropped_and_is_made_once_until_the_window_moves(new_agent, model):
    agent, history = new_agent(context_tokens=4000, providers=[Summary(max_tokens=100)]), turns(16)
    model.will("They counted.")
    reply = await agent.run(question := Message.user("now"), history=history)
    await agent.run("next", history=[*history, question, Message.from_json(reply.to_json())])
    summarising, first, second = model.calls
    assert all(f"q{number} " in summarising.messages[1][1] for number in range(int(questions(first)[0][1:])))
    assert first.messages[0] == second.messages[0]
    assert first.messages[0][1].endswith("They counted.")
    assert (reply.text, reply.metadata["usage"]["input_tokens"]) == ("Hello there.", 22)


async def test_a_summary_is_redacted_and_its_failure_does_not_fail_the_reply(new_agent, model):
    model.will(error(400, "No."))
    agent = new_agent(context_tokens=4000, providers=[Summary()], chat_middleware=[Redact()])
    reply = await agent.run("now", history=[Message.user("I am ann@example.com"), *turns(16)])
    assert "I am [EMAIL_1]" in model.calls[0].messages[1][1]
    assert (reply.text, "could not be summarised" in reply.metadata["notices"][0]) == ("Hello there.", True)


async def test_a_summary_from_a_fallback_does_not_mark_the_reply_as_a_stand_ins(new_agent, model):
    model.will(error(400, "No."))
    spare = Fallback(backend=new_agent().connector, model="spare")
    agent = new_agent(context_tokens=4000, providers=[Summary()], chat_middleware=[spare])
    reply = await agent.run("now", history=turns(16))
    assert [call.model for call in model.calls] == ["large", "spare", "large"]
    assert ("summary" in reply.metadata, STAND_IN in reply.metadata) == (True, False)


@pytest.mark.parametrize("window", [None, 2000])
@pytest.mark.parametrize("ending", ["overflows", "is refused"])
async def test_one_message_that_is_too_long_does_not_take_the_history_with_it(new_agent, model, window, ending):
    agent, history = new_agent(context_tokens=window, middleware=[Guard(["refused"])]), turns(1)
    model.will(OVERFLOW)
    model.will(OVERFLOW)
    paste, updates = Message.user("word " * 9000 + ending), []
    with pytest.raises(RunError):  # noqa: PT012
        async for update in agent.stream(paste, history=history):
            updates.append(update)
    model.reset()
    await agent.run("now", history=[*history, paste, fold(Message("ann"), updates)])
    assert questions(model.calls[0]) == ["q0", "now"]


async def test_tool_results_share_the_window_and_older_turns_make_room_for_them(new_agent, model):
    def read() -> str:
        return "word " * 9000

    for number in range(3):
        model.will(*(calling("read", id=f"c{number}{index}", index=index) for index in range(3)))
    agent, history = new_agent(context_tokens=8000, tools=[read]), turns(25)
    history += [question := Message.user("now"), await agent.run(question, history=history)]
    await agent.run("next", history=history)
    assert [len(call.results) for call in model.calls[:4]] == [0, 3, 6, 9]
    assert max(sum(len(content or "") for _, content in call.messages) for call in model.calls) <= 6000 * 3
    assert "now" in questions(model.calls[-1])
