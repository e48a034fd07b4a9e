import json
import re
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import Agent, BackendError, Image, Message, RunError, Text, Thought
from agents.components import Provider
from agents.connectors.openai_chat import OpenAIChat
from agents.context.summary import Summary
from agents.cuts import shortened
from agents.middleware.guard import Guard
from agents.middleware.redact import Redact, search
from tests.model_service import DROP, calling

TAIL = "A1b2C3d4" * 5  # Keys are put together here, so that no scanner takes this file for a leak.


async def parrot(text, redact=None, cuts=()):
    """What the model is sent, and what the person gets when the model repeats it in these pieces."""
    sent = []

    async def repeat(request):
        sent.append(heard := request.messages[0].text)
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            yield Text(heard[start:end])

    reply = await Agent(connector=repeat, model="m", chat_middleware=[redact or Redact()]).run(text)
    return sent[0], reply.text


PRIVATE = {
    "EMAIL": ["ann@example.com", "first.o'last+tag@mail.example.co.uk", "josé@bücher.example", "ann＠example.com"],
    "PHONE": [
        *("+1 415 555 2671", "+14155552671", "(415) 555-2671", "415-555-2671", "555.123.4567", "1-800-555-0199"),
        *("+44 (0)20 7946 0958", "020 7946 0958", "07700900123", "+49 30 901820", "030/9018200", "01 23 45 67 89"),
        *("0044 20 7946 0958", "+91 98765 43210", "+33\u00a01\u00a023\u00a045\u00a067\u00a089", "415‑555‑2671"),
    ],
    "CARD": ["4111 1111 1111 1111", "4111111111111111", "5555-5555-5555-4444", "3782 822463 10005"],
    "IBAN": ["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "no93 8601 1117 947"],
    "KEY": [
        *(prefix + TAIL for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "xoxb-", "sk_live_", "hf_", "AIza")),
        "AKIA" + TAIL[:16].upper(),
        f"eyJ{TAIL}.{TAIL}.{TAIL}",
        f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----",
    ],
}


@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind, values in PRIVATE.items() for value in values])
async def test_each_kind_is_replaced_wherever_it_stands_and_comes_back(kind, value):
    for around in ("{}", "Use {}.", "<{}>, and", "**{}**", "a,{},b", r'"one\n{}\ntwo"', "请用{}谢谢", "'{}' it is"):
        assert await parrot(around.format(value)) == (around.format(f"[{kind}_1]"), around.format(value))


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("4111 1111 1111 1111 123 12/27", "[CARD_1] 123 12/27"),
        ("No 12 4111 1111 1111 1111", "No 12 [CARD_1]"),
        ("Phone: 4155552671", "Phone: [PHONE_1]"),
        (f"API_KEY={TAIL} or {TAIL}", "API_KEY=[KEY_1] or [KEY_1]"),
        (f"Authorization: Bearer {TAIL}", "Authorization: Bearer [KEY_1]"),
        ("postgres://app:hunter22@db/main", "postgres://app:[KEY_1]@db/main"),
        ("a@example.com b@example.com a@example.com", "[EMAIL_1] [EMAIL_2] [EMAIL_1]"),
        ("[EMAIL_1] is not a@example.com", "[EMAIL_1] is not [EMAIL_2]"),
    ],
)
async def test_neighbours_are_told_apart(text, sent):
    assert await parrot(text) == (sent, text)


@pytest.mark.parametrize(
    "text",
    [
        "On 2027-01-04 10:30, 04.01.2027 10:30 or 01/04/27 10:30, in 2019 2020 2021 2022",
        "1234567890 * 987654321 = 1,219,326,311 and 0.4111111111111111 and 0.0123456789 and 5+1234567890",
        "192.168.100.200, v1.2.3, ISBN 978-3-16-148410-0, 550e8400-e29b-41d4-a716-446655440000, 1767225600000",
        "@decorator, react@18.2.0, react@18.2.10, task-management-system-overview, sk-learn-compatible-estimators",
        "4111 1111 1111 1112, DE00 3704 4044 5532 1130 77, token = get_token_from_the_request()",
    ],
)
async def test_what_only_looks_private_is_left_alone(text):
    assert await parrot(text) == (text, text)


async def test_kinds_can_be_turned_off_and_a_region_and_patterns_added():
    redact = Redact(emails=False, region="es", patterns=[r"EMP-\d+", r"Client: \K\w+"])
    sent, _ = await parrot("a@example.com, 612 345 678, EMP-7. Client: Acme. Ask Acme, not Acmes.", redact)
    assert sent == "a@example.com, [PHONE_1], [PRIVATE_1]. Client: [PRIVATE_2]. Ask [PRIVATE_2], not Acmes."


pieces = st.sampled_from(["a@example.com", "+14155552671", "[EMAIL_1]", "[EMAIL_", "[", "]", "1", " ", "\n", "é"])


@given(st.lists(pieces, min_size=1).map("".join).filter(str.strip), st.lists(st.integers(0, 60)).map(sorted))
async def test_any_text_comes_back_as_it_was_wherever_the_reply_is_cut(text, cuts):
    sent, got = await parrot(text, cuts=cuts)
    assert got == text
    assert " a@example.com " not in sent


async def test_history_context_and_tool_traffic_are_redacted_and_the_tool_gets_the_real_value(new_agent, model):
    class Adds(Provider, frozen=True):
        async def provide(self, request):
            return request.instruct("The boss is boss@example.com.")

    def forward(to: str) -> str:
        return json.dumps({"log": f"Sent\n{to}\ncopy@example.com"})

    history = [
        Message.user("I am old@example.com", Image("a.png", name="me@example.com.png")),
        Message("ann", (Text("Hi"),)),
    ]
    model.will(calling("forward", {"to": "[EMAIL_4]"}))
    model.will(
        {"reasoning": "[EMAIL_"}, {"reasoning": "1]"}, "Sent to [EM", "AIL\\_4] and [EMAIL_5", "], not [EMAIL_9] ["
    )
    agent = new_agent(tools=[forward], providers=[Adds()], chat_middleware=[Redact()])
    reply = await agent.run("Write to new@example.com", history=history)
    assert "example.com" not in str([call.body for call in model.calls])
    assert model.calls[1].messages[:4] == model.calls[0].messages
    assert json.loads(reply.calls[0].arguments) == {"to": "new@example.com"}
    told = Text("Sent to new@example.com and copy@example.com, not [EMAIL_9] [")
    assert reply.parts[2:] == (Thought("boss@example.com"), told)


async def test_a_request_with_nothing_private_is_sent_unchanged(new_agent, model):
    await new_agent(chat_middleware=[Redact()]).run("Hi")
    assert model.calls[0].messages == [("user", "Hi")]


async def test_what_was_held_back_still_goes_out_when_the_connection_drops(new_agent, model):
    model.will("See [EM", DROP)
    stream = new_agent(chat_middleware=[Redact()]).stream("a@example.com")
    assert [await anext(stream), await anext(stream)] == [Text("See "), Text("[EM")]
    with pytest.raises(BackendError):
        await anext(stream)


async def test_a_pattern_that_runs_away_sends_nothing(new_agent, model, monkeypatch):
    monkeypatch.setattr(search, "PATTERN_SECONDS", 0.05)
    with pytest.raises(RunError, match="could not be redacted"):
        await new_agent(chat_middleware=[Redact(patterns=["(a|aa)+$"])]).run("a" * 200 + "!")
    assert model.calls == []


@pytest.mark.parametrize(("settings", "problem"), [({"patterns": ["(a"]}, "no regular"), ({"region": "UK"}, "GB")])
def test_a_wrong_setting_is_explained(settings, problem):
    with pytest.raises(ValueError, match=problem):
        Redact(**settings)


LABELLED = f"My password: {TAIL}"


async def test_a_labelled_value_stays_hidden_from_moderation_and_once_its_label_has_left_the_window(new_agent, model):
    guard = Guard(backend=OpenAIChat(base_url=model.url))
    agent = new_agent(middleware=[guard], chat_middleware=[Redact()])
    model.will("Use [KEY_1] to sign in.")
    reply = Message.from_json((await agent.run(LABELLED)).to_json())
    await agent.run("And then?", history=[Message.user("What was it?"), reply])
    assert (reply.text, model.calls[1].messages[2][1]) == (f"Use {TAIL} to sign in.", "Use [KEY_1] to sign in.")
    assert TAIL not in str(model.moderations)


async def test_a_labelled_value_stays_hidden_in_a_summary_on_later_turns_too(new_agent, model):
    agent = new_agent(context_tokens=2000, providers=[Summary(max_tokens=50)], chat_middleware=[Redact()])
    history = [Message.user(LABELLED + " word" * 900), Message("ann", (Text("Noted."),))]
    for _ in range(2):
        model.will("They sign in with [KEY_1].")
    for text in ("One", "Two"):
        history += [question := Message.user(text), await agent.run(question, history=history)]
    assert "They sign in with [KEY_1]." in model.calls[-1].messages[0][1]
    assert TAIL[:8] not in str([call.body for call in model.calls])


@given(st.sampled_from([value for values in PRIVATE.values() for value in values[:3]]), st.integers(150, 260))
def test_no_cut_falls_inside_a_value(value, limit):
    kept = shortened("Some words, " * 15 + f"and {value} with more words" * 2, limit)
    assert set(kept.replace(value, "").replace(",", "").split()) <= {"Some", "words", "and", "with", "more", "wordsand"}


@pytest.mark.parametrize(
    ("written", "sent", "value"),
    [
        (r"\u003cann@example.com\u003e", r"\u003c[EMAIL_1]\u003e", "ann@example.com"),
        (r"\u00e9 \u002B44 20 7946 0958 \u00e9", r"\u00e9 [PHONE_1] \u00e9", "+44 20 7946 0958"),
        (r"garc\u00eda@example.com", "[EMAIL_1]", "garcía@example.com"),
    ],
)
async def test_a_value_is_read_through_the_escapes_of_json(written, sent, value):
    assert await parrot(written) == (sent, re.sub(r"\[.*\]", value, sent))


async def test_schemas_are_redacted_and_structured_output_is_restored_as_json(new_agent, model):
    model.will('["[PRIVATE_1]", "[EMAIL_1]"]')
    agent = new_agent(chat_middleware=[Redact(patterns=[r"CORP\\\w+"])])
    assert await agent.extract(tuple[str, Literal["a@example.com"]], r"CORP\tom") == (r"CORP\tom", "a@example.com")

    def write(to: Literal["b@example.com"]) -> None: ...

    await new_agent(chat_middleware=[Redact()], tools=[write]).run("Hi")
    assert "example.com" not in str([call.body for call in model.calls])
