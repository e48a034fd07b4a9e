"""Whatever a server sends ends in a reply that can be stored, or in a `BackendError`."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Message, Request
from agents.connectors.events import MAX_EVENT_BYTES
from agents.registry import connectors
from tests.apis import event
from tests.backends import OWN, outcome, pieces_of
from tests.model_service import Call, calling

HI = Request(messages=(Message.user("Hi"),), model="m")
STEPS = [{"reasoning": "hm"}, "Let me ", "see.", calling("add", {"a": 1})]

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "x", "\0", "\ud83c", "</think>", "error", 1e400]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "error"]), inner),
    max_leaves=3,
)
each = pytest.mark.parametrize("backend", OWN, ids=str)


def good_body(backend):
    writer = backend.api.Writer(Call({}, {"model": "m", "messages": []}))
    return b"".join([writer.begin(), *map(writer.step, STEPS), writer.end(None)])


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


async def read(backend, *pieces):
    reply, fault = await outcome(connectors[backend.use].reader(HI).stream(pieces_of(*pieces)))
    assert bool(fault) != ("finish" in reply.metadata)
    assert Message.from_json(reply.to_json()) == reply
    assert "\0" not in reply.text + str(fault).encode().decode()
    return reply, fault


@each
@settings(max_examples=300)
@given(data=st.data())
async def test_events_with_wrong_values_or_in_a_wrong_order(backend, data):
    events = [json.loads(found) for found in re.findall(rb"\{.*\}", good_body(backend))]
    for _ in range(data.draw(st.integers(1, 3))):
        node, key = data.draw(st.sampled_from(list(places(events))))
        node[key] = data.draw(junk)
    await read(backend, *map(event, data.draw(st.just(events) | st.permutations(events))))


@each
@given(data=st.data())
async def test_a_body_with_bytes_lost_or_added(backend, data):
    body = good_body(backend)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(body))] * 2)))
    await read(backend, body[:start], data.draw(st.binary(max_size=8)), body[end:])


@each
async def test_a_body_that_breaks_off_is_never_taken_for_a_whole_reply(backend):
    body = good_body(backend)
    whole, _ = await read(backend, body)
    for end in range(0, len(body), 3):
        reply, fault = await read(backend, body[:end])
        assert fault or reply.parts == whole.parts


@each
@pytest.mark.parametrize(
    "body", [b"data: " + b"[" * 100_000, b'{"error":' * 5000 + b"1" + b"}" * 5000], ids=["list", "error"]
)
async def test_deep_nesting_is_refused(backend, body):
    assert (await read(backend, body + b"\n\n"))[1]


@each
async def test_an_endless_event_is_refused(backend):
    _, fault = await read(backend, b"data: {", *[b"x" * (MAX_EVENT_BYTES // 4)] * 6)
    assert "larger than 32 MB" in fault.detail
