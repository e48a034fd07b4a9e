from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents import Data, File, Image, Message, Native, Text, Thought, ToolCall, ToolResult, fold
from agents.parts import Unknown

PIXELS = Image(data=b"abc", media_type="image/png")
WORDS = [Text("alpha"), Text(" beta\n")]

ids = st.sampled_from(["a", "b", "", "functions.add:0", "call_" + "x" * 60])
foreign = st.builds(Native, st.sampled_from(["anthropic", "gemini"]), st.just({"signature": "x"}), st.just("elsewhere"))
speech = st.sampled_from([*WORDS, Text(""), Text(" \n"), PIXELS, Image("attachment:lost"), Unknown({"type": "song"})])
calls = st.builds(
    ToolCall,
    ids,
    st.sampled_from(["add", "", "a.b c", "3d", "ü" * 70]),
    st.sampled_from(['{"a": 1}', "", '{"a": ', "[1]", '{"a": "\\ud800"}']),
    st.sampled_from(["asked", "waiting", "denied", "claimed"]),
    native=st.none() | foreign,
)
results = st.builds(ToolResult, ids, st.sampled_from(["", " ", "2"]), images=st.sampled_from([(), (PIXELS,)]))
work = st.sampled_from([Thought("hm"), Data("{}"), File("a.pdf", data=b"x")]) | foreign | calls | results
messages = st.one_of(
    st.builds(lambda name, parts: fold(Message(name), parts), st.sampled_from(["ann", "bob"]), st.lists(speech | work)),
    st.builds(Message, st.sampled_from(["user", "Zoë Q"]), st.lists(speech, max_size=3).map(tuple), st.just("user")),
    st.just(Message("rules", (Text("Be kind."),), "system")),
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    history=st.lists(messages, max_size=7), vision=st.booleans(), instructions=st.sampled_from(["", " ", "Be brief."])
)
async def test_any_history_becomes_a_valid_request_with_no_word_lost(any_agent, model, history, vision, instructions):
    model.reset()
    reply = await any_agent(vision=vision, instructions=instructions).run(*history)
    (call,) = model.calls
    assert reply.text == "Hello there."
    told = "".join(str(value) for kind, value in call.heard if kind in ("user", "assistant"))
    stored = "".join(message.text for message in history)
    assert [told.count(word) for word in ("alpha", "beta")] == [stored.count(word) for word in ("alpha", "beta")]
    assert sum(kind == "call" for kind, _ in call.heard) == sum(len(m.calls) for m in history if m.name == "ann")
    assert "signature': 'x'" not in str(call.body)
