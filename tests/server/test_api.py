import base64
import csv
import io
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from PIL import Image

from tests.chatapp.pictures.card import card, saved
from tests.model_service import DROP, End, Gate, error
from tests.site import eventually

HI = [{"role": "user", "content": "Hi"}]


@pytest.fixture
def person(crew):
    return crew.person()


@pytest.fixture
def client(sdk, person):
    return sdk(person)


@pytest.fixture
def ask(client):
    return lambda model="helper", messages=HI, **options: client.chat.completions.create(
        model=model, messages=messages, **options
    )


@pytest.fixture(scope="module")
def key(shared_crew):
    return shared_crew.person().new_key()


@cache
def admin_of(site):
    return site.person(admin=True)


def ledger(person):
    text = admin_of(person.site).request("GET", "/admin/usage.csv", params={"user": person.id}).text
    return list(csv.DictReader(io.StringIO(text)))


def with_schema(schema):
    return {
        "response_format": {"type": "json_schema", "json_schema": {"schema": schema}}
    }, "response_format.json_schema.schema"


def test_the_models_are_the_agents_and_teams_that_the_keys_owner_may_use(client, ask):
    names = [model.id for model in client.models.list()]
    assert ({"helper", "panel"} < set(names), "private" in names, client.models.retrieve("panel").owned_by) == (
        True,
        False,
        "parley",
    )
    for name in ("private", "nothing", "a\0b"):
        with pytest.raises(openai.NotFoundError, match="does not exist"):
            ask(name)


def test_an_answer_has_openais_shape_and_its_usage_is_in_the_ledger_and_nothing_else_is_stored(ask, person, model):
    model.will("Zanz", {"reasoning_content": "Hm"}, "ibar", End("length"))
    said = [{"role": "developer", "content": "In English."}, *HI, {"role": "assistant", "content": "Yes?"}]
    answer = ask("fixed", [*said, {"role": "user", "content": [{"type": "text", "text": " Quetzal \0"}]}])
    (choice,) = ChatCompletion.model_validate(answer.to_dict()).choices
    assert (choice.message.content, choice.message.reasoning_content, choice.finish_reason) == (
        "Zanzibar",
        "Hm",
        "length",
    )
    assert (answer.model, answer.usage.prompt_tokens, answer.usage.total_tokens) == ("fixed", 11, 18)
    heard = [("system", "Be brief.\n\nIn English."), ("user", "Hi"), ("assistant", "Yes?"), ("user", " Quetzal \0")]
    assert model.calls[0].messages == heard
    (row,) = eventually(lambda: ledger(person))
    assert (row["source"], row["agent"], row["cost_usd"]) == ("api", "fixed", "0.025000000")
    assert not person.site.files_holding(b"Zanzibar", b"Quetzal")


def test_a_stream_comes_as_it_is_written_and_ends_with_its_usage(ask, model):
    model.will("One", gate := Gate(), " two")
    stream = ask(stream=True, stream_options={"include_usage": True})
    assert (next(stream).choices[0].delta.role, next(stream).choices[0].delta.content) == ("assistant", "One")
    gate.set()
    word, end, usage = (ChatCompletionChunk.model_validate(chunk.to_dict()) for chunk in stream)
    assert (word.choices[0].delta.content, end.choices[0].finish_reason, usage.choices, usage.usage.total_tokens) == (
        " two",
        "stop",
        [],
        18,
    )


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_hangs_up_stops_the_run_which_is_still_counted(ask, person, model, stream):
    model.will("One", Gate())
    if stream:
        with ask(stream=True) as chunks:
            next(chunks)
    else:
        with socket.create_connection(("127.0.0.1", person.site.port)) as raw:
            body = json.dumps({"model": "helper", "messages": HI})
            headers = f"Host: x\r\nAuthorization: Bearer {person.new_key()}\r\nContent-Length: {len(body)}"
            raw.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
            eventually(lambda: model.calls)
    assert model.calls[0].hung_up.wait(20)
    assert [(row["outcome"], row["estimate"]) for row in eventually(lambda: ledger(person))] == [("stopped", "1")]


def test_an_image_reaches_the_model_as_an_upload_would(ask, model):
    def showing(url):
        return [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url, "detail": "low"}}]}]

    exif = Image.Exif()
    exif[0x010E] = "Taken at home"
    photo = showing("data:image/jpeg;base64," + base64.b64encode(saved(card(), "JPEG", exif=exif)).decode())
    ask(messages=photo)
    ask(messages=showing("https://example.com/a.png"))
    sent, linked = (dict(call.heard)["image"] for call in model.calls)
    assert (Image.open(io.BytesIO(data := base64.b64decode(sent))).size, b"at home" in data) == (card().size, False)
    assert linked == "https://example.com/a.png"
    wrong = [
        ("plain", photo, "cannot see"),
        ("helper", showing("data:image/png;base64,AAAA"), "An image is not"),
        ("helper", showing("file:///etc/passwd"), "http"),
        ("helper", showing("attachment:1"), "http"),
    ]
    for agent, messages, cause in wrong:
        with pytest.raises(openai.BadRequestError, match=cause):
            ask(agent, messages)


def test_what_the_admin_has_set_stays_and_the_caller_is_told_what_had_no_effect(client, model):
    create, options = client.chat.completions.with_raw_response.create, {"temperature": 1, "top_p": 0.9, "seed": None}
    told = [
        create(model=agent, messages=HI, max_tokens=longest, n=1, **options).headers["parley-ignored"]
        for agent, longest in [("helper", 500), ("fixed", 500), ("fixed", 50)]
    ]
    assert told == ["top_p", "top_p, temperature, max_tokens", "top_p, temperature"]
    assert [(call.body["temperature"], call.body["max_tokens"]) for call in model.calls] == [
        (1, 500),
        (0.5, 100),
        (0.5, 50),
    ]


def test_a_stop_sequence_has_no_effect_on_a_team_or_structured_output_and_the_caller_is_told(client, model):
    create = partial(client.chat.completions.with_raw_response.create, messages=HI, stop="e")
    model.will('{"one": 1}')
    answers = [create(model="helper", response_format={"type": "json_object"}), create(model="panel")]
    assert [answer.headers["parley-ignored"] for answer in answers] == ["stop", "stop"]
    assert [answer.parse().choices[0].message.content[-6:] for answer in answers] == ['e": 1}', "there."]


def test_a_stop_sequence_ends_the_reply_and_the_call(ask, model):
    model.will("Thought: a\nObs", 0.02, "ervation: b", Gate())
    assert ask(stop=["\nObservation"]).choices[0].message.content == "Thought: a"
    assert model.calls[0].hung_up.wait(20)


@pytest.mark.parametrize("team", ["panel", "duel"])
def test_a_team_answers_under_its_speakers_names(ask, model, team):
    model.will(0.1, "Yes", model="large")
    model.will("No", model="sharp")
    answer = ask(team)
    assert (answer.choices[0].message.content, answer.usage.total_tokens) == (
        "**Helper**\n\nYes\n\n**Critic**\n\nNo",
        36,
    )


def test_a_team_that_compares_fails_as_its_members_do_if_all_do(ask, model):
    for _ in range(3):
        model.will(error(429, "Slow down", {"Retry-After": "120"}))
    with pytest.raises(openai.RateLimitError):
        ask("duel")
    assert all(text in ask("duel").choices[0].message.content for text in ("[It failed.", "Hello there."))


def test_history_that_does_not_fit_is_left_out_and_the_caller_is_told(ask, model):
    old = [{"role": role, "content": "word " * 300} for role in ("user", "assistant") * 3]
    answer = ask("plain", [{"role": "system", "content": "Stay."}, *old, *HI])
    assert (model.calls[0].messages, answer.choices[0].message.parley) == (
        [("system", "Stay."), ("user", "Hi")],
        {"omitted_messages": 6},
    )


@pytest.mark.parametrize(
    ("script", "kind", "code"),
    [
        (error(401, "Bad key lab-secret-key"), openai.InternalServerError, "backend_auth"),
        (
            error(400, "maximum context length exceeded", code="context_length_exceeded"),
            openai.BadRequestError,
            "context_length_exceeded",
        ),
        (error(429, "Slow down", {"Retry-After": "120"}), openai.RateLimitError, "rate_limit_exceeded"),
    ],
)
@pytest.mark.parametrize("stream", [True, False])
def test_a_backends_failure_has_a_fitting_status_and_is_not_repeated_by_the_sdk(ask, model, script, kind, code, stream):
    model.will(script)
    with pytest.raises(kind) as raised:
        ask(stream=stream)
    assert (raised.value.code, len(model.calls), "secret" in raised.value.message) == (code, 1, False)


def test_a_failure_in_mid_stream_is_an_error_after_the_words_so_far(ask, model):
    model.will("One", DROP)
    said = []
    with pytest.raises(openai.APIError, match="was lost"):
        said.extend(chunk.choices[0].delta.content for chunk in ask(stream=True))
    assert said == ["", "One"]


@pytest.mark.parametrize(
    ("body", "param"),
    [
        (b"{", None),
        (b"\xff", None),
        (b'{"model": "helper", "messages": [{"role": "user", "content": "\\ud800"}]}', None),
        (b'{"model": "helper", "x": ' + b"[" * 100_000, None),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "robot", "content": "Hi"}]}, "messages[0].role"),
        ({"messages": [{"role": "user"}]}, "messages[0].content"),
        ({"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}, "messages[0].content[0].type"),
        ({"messages": [{"role": "tool", "content": "4", "tool_call_id": "a"}]}, "messages[0].tool_call_id"),
        (
            {"messages": [{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "a"}}] * 129}]},
            "messages[0].tool_calls",
        ),
        (
            {
                "tools": [
                    {
                        "type": "function",
                        "function": {"name": "a", "parameters": json.loads('{"a":' * 300 + "1" + "}" * 300)},
                    }
                ]
            },
            "tools",
        ),
        with_schema({"type": "object", "$schema": 5}),
        with_schema({"type": "string", "pattern": "a{99999999999999999999}"}),
        ({"n": 2}, "n"),
        ({"temperature": "hot"}, "temperature"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"tools": [{"type": "function", "function": {"name": "a b"}}]}, "tools"),
        ({"model": "panel", "response_format": {"type": "json_object"}}, "response_format"),
        with_schema({"$ref": "http://127.0.0.1:1/a"}),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_wrong_request_is_told_where(crew, key, model, body, param):
    given = {"content": body} if isinstance(body, bytes) else {"json": {"model": "helper", "messages": HI, **body}}
    answer = crew.request("POST", "/v1/chat/completions", headers={"Authorization": f"Bearer {key}"}, **given)
    problem = answer.json()["error"]
    assert (answer.status_code, problem["type"], problem["param"], model.calls) == (
        400,
        "invalid_request_error",
        param,
        [],
    )


def test_parallel_requests_do_not_beat_a_quota_which_the_chat_shares(ask, person, model, connect):
    gate = Gate()
    for _ in range(3):
        model.will(gate, "Done")

    def attempt(_):
        try:
            return ask("rationed").choices[0].message.content
        except openai.RateLimitError as refusal:
            refusals.append(refusal)
            if len(refusals) == 9:
                gate.set()

    refusals = []
    with ThreadPoolExecutor(12) as threads:
        assert (list(threads.map(attempt, range(12))).count("Done"), len(model.calls)) == (3, 3)
    assert {(refusal.code, "It resets at" in refusal.message) for refusal in refusals} == {("insufficient_quota", True)}

    def retry_after():
        """There is none until the last call is in the ledger, which its answer does not wait for."""
        with pytest.raises(openai.RateLimitError) as raised:
            ask("rationed")
        return raised.value.response.headers.get("Retry-After")

    assert 0 < int(eventually(retry_after)) <= 31 * 24 * 3600
    assert ("Retry-After" in refusals[0].response.headers, "still being written" in refusals[0].message) == (
        False,
        True,
    )
    (page := connect(person)).send(agent="rationed")
    assert "is used up" in page.until("refused")["message"]


def test_a_key_is_stored_as_a_hash_and_ends_when_it_is_revoked_or_its_owner_is_disabled(crew, person, sdk):
    printed = crew.manage("apikey", person.name).stdout.splitlines()[-1]
    revoked, disabled = sdk(person, printed), sdk(person)
    assert (bool(revoked.models.list().data), crew.files_holding(printed.encode())) == (True, [])
    person.request(
        "POST", re.findall(r'action="(/settings/keys/[^"]+)"', person.request("GET", "/settings/keys/").text)[-1]
    )
    with pytest.raises(openai.AuthenticationError, match="revoked"):
        revoked.models.list()
    assert disabled.models.list().data
    admin_of(crew).request("POST", f"/admin/auth/user/{person.id}/change/", data={"username": person.name})
    with pytest.raises(openai.AuthenticationError):
        disabled.models.list()
