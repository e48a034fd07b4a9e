import json

import pytest

from agents import Agent, BackendError, Cause, Image, Message, Options, Request
from agents.connectors.openai_chat import OpenAIChat
from agents.connectors.openai_chat.response import ChatReader
from tests.apis import event
from tests.backends import outcome, pieces_of, thought
from tests.model_service import DROP, End, Raw, error
from tests.samples import sample

HI = Request(messages=(Message.user("hi"),), model="m")


def ask(model, **settings):
    return outcome(OpenAIChat(**{"base_url": model.url, **settings})(HI))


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


async def test_a_model_that_asks_for_the_newer_token_limit_gets_it_from_then_on(model, new_agent):
    said = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    model.will(error(400, said, param="max_tokens", code="unsupported_parameter"))
    agent = new_agent(model="reasoner", options=Options(max_tokens=50))
    assert [(await agent.run("Hi")).text for _ in range(2)] == ["Hello there."] * 2
    limits = [{name: value for name, value in call.body.items() if "tokens" in name} for call in model.calls]
    assert limits == [{"max_tokens": 50}, {"max_completion_tokens": 50}, {"max_completion_tokens": 50}]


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


@pytest.mark.parametrize(("reason", "finish"), [("length", "length"), ("content_filter", "filtered"), ("eos", "stop")])
async def test_the_finish_reason_is_kept(model, reason, finish):
    model.will("Some", End(reason))
    assert (await ask(model))[0].metadata["finish"] == finish


@pytest.mark.parametrize(
    ("steps", "cause", "detail"),
    [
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


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_every_quirk_gives_its_reply_over_http_and_wherever_it_is_cut(model, ending):
    for quirk in json.loads(sample("quirks.json").read_text()):
        expect = quirk["expect"]
        model.will(Raw(quirk["status"], quirk["body"], quirk["content_type"]))
        outcomes = [await ask(model)]
        if quirk["status"] == 200:
            body = "".join(quirk["body"]).replace("\n", ending).encode()
            cuts = [[bytes([byte]) for byte in body], *([body[:at], body[at:]] for at in range(len(body)))]
            outcomes += [await outcome(ChatReader(HI).stream(pieces_of(*pieces))) for pieces in cuts]
        for reply, fault in outcomes:
            got = (reply.text, thought(reply), "failed" if fault else "complete")
            assert got == (expect.get("text", ""), expect.get("thought", ""), expect["status"]), quirk["name"]
            calls = [{"name": call.name, "arguments": json.loads(call.arguments)} for call in reply.calls]
            assert calls == expect.get("tool_calls", []), quirk["name"]
            assert expect.get("error_contains", "") in str(fault), quirk["name"]


SAID = {"choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf" + event(SAID),
        b"event: ping\ndata: ping\n\ndata: null\n\ndata:\n\n" + event(SAID),
        "".join(f"data: {line}\n" for line in json.dumps(SAID, indent=2).splitlines()).encode() + b"\n",
        b'{"choices": [{"delta": {"content": "Ye"}}]}\n{"choices": [{"delta": {"content": "s."}}]}\n[DONE]',
        json.dumps({"choices": [{"message": {"content": "Yes."}}]}, indent=2).encode(),
        event(SAID) + b"data: [DONE]\n\n<html>What a proxy has added",
        event({"choices": [{"index": "0", "delta": {"content": [{"text": "Yes.", "thinking": None}]}}]})
        + b"data:[DONE]",
    ],
    ids=[
        "byte order mark",
        "keep-alives",
        "several lines",
        "no data:",
        "whole, no reason",
        "after the end",
        "loose types",
    ],
)
async def test_other_ways_to_frame_a_reply_are_read(model, body):
    model.will(Raw(200, [body]))
    reply, fault = await ask(model)
    assert (reply.text, fault) == ("Yes.", None)


async def test_a_gateways_last_stop_does_not_hide_that_the_reply_was_cut_off(model):
    model.will(Raw(200, [event({"choices": [{"finish_reason": reason}]}) for reason in ("length", "stop")]))
    assert (await ask(model))[0].metadata["finish"] == "length"


async def test_a_server_that_refuses_to_be_asked_for_usage_is_asked_only_once(new_agent, model):
    model.will(error(400, "Unrecognized request argument supplied: stream_options"))
    for _ in range(2):
        assert (await new_agent(model="an old one").run("Hi")).text == "Hello there."
    assert ["stream_options" in call.body for call in model.calls] == [True, False, False]
