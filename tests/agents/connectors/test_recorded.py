"""Real responses of the services, each through its own connector."""

import pytest

from agents import Cause, Message, Native, Request
from agents.registry import connectors
from tests.backends import BACKENDS, outcome, pieces_of, thought
from tests.model_service import Raw
from tests.samples import sample

HI = Request(messages=(Message.user("Hi"),), model="large")

# How the text ends, the length of the thought, the call, and the tokens in, out, cached and for reasoning.
REPLIES = {
    "anthropic/reasoning-redacted": ("task or question?", 0, None, (92, 189, 0, 0)),
    "anthropic/reasoning-tool-call": ("right away!", 37, 'multiply {"a": 17, "b": 23}', (609, 104, 0, 17)),
    "anthropic/reasoning": ("when crossing streets.", 202, None, (43, 282, 0, 0)),
    "anthropic/text": ("1\n2\n3", 0, None, (15, 9, 0, 0)),
    "anthropic/tool-call-no-arguments": ("", 0, "ping {}", (575, 35, 0, 0)),
    "anthropic/tool-call": ("", 0, 'add {"x": 2, "y": 3}', (608, 69, 0, 0)),
    "azure/chat-text": ("1, 2, 3.", 0, None, (7, 8, 7, 0)),
    "azure/responses-text": ("4", 0, None, (18, 120, 0, 64)),
    "deepseek/reasoning-tool-call": ("", 123, 'get_weather {"city": "Tokyo, Japan"}', (381, 74, 256, 27)),
    "deepseek/reasoning": ("391", 38, None, (98, 15, 0, 13)),
    "deepseek/text": ("1, 2, 3.", 0, None, (11, 8, 0, 0)),
    "gemini/max-tokens": ("encroaching dusk. The smell of", 0, None, (15, 24, 0, 0)),
    "gemini/reasoning": ("2880", 623, None, (14, 312, 0, 310)),
    "gemini/text": ("The capital of France is Paris.\n", 0, None, (13, 8, 0, 0)),
    "gemini/tool-call-signature": ("", 0, "get_country {}", (29, 212, 0, 202)),
    "groq/error-in-stream": ("", 412, 'get_something_by_name {"invalid_param": "value"}', ()),
    "groq/reasoning-tool-call": ("", 92, 'get_something_by_name {"name":"example"}', (304, 49, 0, 23)),
    "groq/text": ("stream identity probe", 0, None, (42, 4, 0, 0)),
    "groq/tool-call": (
        "",
        0,
        'optional_nullable_probe {"name":"sentinel","note":null,"nullable_code":null}',
        (935, 24, 0, 0),
    ),
    "llamacpp/text": ("cedar", 0, None, (19, 7, 18, 0)),
    "llamacpp/tool-call-cut-off": ("", 0, 'record {"note": "The', (165, 20, 164, 0)),
    "mistral/reasoning": ("144", 174, None, (31, 66, 0, 0)),
    "mistral/text": ("1, 2, 3", 0, None, (22, 8, 0, 0)),
    "mistral/tool-call": ("", 0, 'add {"x": 17, "y": 25}', (104, 18, 0, 0)),
    "ollama/compat-reasoning": ("1  \n2  \n3", 119, None, (74, 53, 0, 0)),
    "ollama/native-reasoning-tool-call": ("", 2142, 'get_weather {"city": "Tokyo"}', (234, 517, 0, 0)),
    "ollama/native-text": ("The result of adding 2 and 3 is **5**.", 490, None, (1295, 138, 0, 0)),
    "ollama/native-tool-call": ("", 1057, 'subtract {"x": 2, "y": 5}', (237, 321, 0, 0)),
    "openai-chat/reasoning-budget-exhausted": ("", 0, None, (16, 16, 0, 16)),
    "openai-chat/text": ("The capital of the UK is London.", 0, None, (78, 9, 0, 0)),
    "openai-chat/tool-call-cut-off": ("", 0, 'file_report {"summary":"The cache warmer raced', (101, 16, 0, 0)),
    "openai-chat/tool-call": ("", 0, 'get_capital {"country":"UK"}', (53, 15, 0, 0)),
    "openai-responses/incomplete": ("", 0, None, (20, 32, 0, 32)),
    "openai-responses/reasoning-phase-tool-call": (
        "“PotatoLand.”",
        0,
        'get_capital {"country":"PotatoLand"}',
        (63, 69, 0, 26),
    ),
    "openai-responses/reasoning": ("17", 348, None, (36, 51, 0, 44)),
    "openai-responses/text": ("The capital of France is Paris.", 0, None, (278, 9, 0, 0)),
    "openai-responses/tool-call": ("", 0, 'get_capital {"country":"France"}', (255, 16, 0, 0)),
    "openrouter/reasoning": ("2 + 2 = 4", 51, None, (43, 36, 0, 13)),
    "openrouter/text": ("1\n2\n3", 0, None, (15, 9, 0, 0)),
    "openrouter/tool-call": ("", 0, "best_language_to_learn {}", (579, 41, 0, 0)),
}
ERRORS = {
    "anthropic/error-context.json": (400, Cause.OVERFLOW),
    "deepseek/error-context.json": (400, Cause.OVERFLOW),
    "gemini/error-bad-key.json": (400, Cause.AUTH),
    "gemini/error-quota.json": (429, Cause.RATE_LIMIT),
    "llamacpp/error-context.json": (400, Cause.OVERFLOW),
    "mistral/error-model.json": (400, Cause.NOT_FOUND),
    "ollama/compat-error-context.json": (400, Cause.OVERFLOW),
    "openai-chat/error-parameter.json": (400, Cause.REJECTED),
    "openai-responses/error-context.json": (400, Cause.OVERFLOW),
    "openai-responses/error-in-stream.sse": (200, Cause.QUOTA),
    "openrouter/error-in-stream.sse": (200, Cause.REJECTED),
}


def backend_for(name):
    folder, _, file = name.partition("/")
    wanted = {"azure": f"azure-{file.partition('-')[0]}", "ollama": "ollama" * file.startswith("native")}.get(
        folder, folder
    )
    return next((backend for backend in BACKENDS if str(backend) == wanted), BACKENDS[0])


async def replayed(model, name, status=200, request=HI):
    model.will(Raw(status, [sample(f"recorded/{name}").read_bytes()]))
    return await outcome(backend_for(name).connector(model)(request))


def test_every_recording_is_listed():
    files = {f"{path.parent.name}/{path.name}" for path in sample("recorded").glob("*/*") if path.suffix != ".txt"}
    assert {name for name in files if "interactions" not in name} == {*ERRORS, *(f"{name}.sse" for name in REPLIES)}


@pytest.mark.parametrize("name", REPLIES)
async def test_a_reply_is_read_rightly(model, name):
    ending, thought_length, call, tokens = REPLIES[name]
    reply, fault = await replayed(model, f"{name}.sse")
    assert (fault, reply.text.endswith(ending), bool(reply.text)) == (None, True, bool(ending))
    assert (len(thought(reply)), tuple(reply.metadata.get("usage", {}).values())[:4]) == (thought_length, tokens)
    assert [f"{made.name} {made.arguments}" for made in reply.calls] == [call] * bool(call)
    is_cut = name.endswith(("cut-off", "exhausted", "max-tokens", "incomplete"))
    assert reply.metadata["finish"] == ("length" if is_cut else "stop")

    if reader := getattr(connectors[backend_for(name).use], "reader", None):
        body = sample(f"recorded/{name}.sse").read_bytes()
        cut, _ = await outcome(reader(HI).stream(pieces_of(*(body[at : at + 7] for at in range(0, len(body), 7)))))
        assert (cut.parts, cut.metadata) == (reply.parts, reply.metadata)


@pytest.mark.parametrize("name", ERRORS)
async def test_an_error_gets_its_cause(model, name):
    status, cause = ERRORS[name]
    assert (await replayed(model, name, status))[1].cause == cause


async def test_geminis_rate_limit_says_how_long_to_wait_unless_the_prompt_alone_exceeds_it(model):
    assert (await replayed(model, "gemini/error-quota.json", 429))[1].retry_after == 48
    huge = HI.replace(messages=(Message.user("word " * 700_000),))
    assert (await replayed(model, "gemini/error-quota.json", 429, huge))[1].cause == Cause.OVERFLOW


@pytest.mark.parametrize(
    ("name", "key", "count"),
    [
        ("anthropic/reasoning", "signature", 1),
        ("anthropic/reasoning-redacted", "data", 2),
        ("gemini/tool-call-signature", "thoughtSignature", 1),
        ("openai-responses/reasoning-phase-tool-call", "encrypted_content", 1),
    ],
)
async def test_what_is_signed_is_kept_to_the_letter(model, name, key, count):
    reply, _ = await replayed(model, f"{name}.sse")
    natives = [getattr(part, "native", part) for part in Message.from_json(reply.to_json()).parts]
    kept = [native.value[key] for native in natives if isinstance(native, Native) and key in native.value]
    last = [line for line in sample(f"recorded/{name}.sse").read_text().splitlines() if "output_item.added" not in line]
    assert [len(value) > 100 and f'"{value}"' in "".join(last) for value in kept] == [True] * count
