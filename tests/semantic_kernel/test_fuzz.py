"""The SDKs do the decoding here, so the wrong values go through HTTP."""

import json
import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents import Message
from agents.connectors.semantic_kernel import SemanticKernel
from tests.agents.connectors.test_fuzz import HI, good_body, junk, places
from tests.apis import event
from tests.backends import OWN, outcome
from tests.model_service import Raw


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
async def test_events_with_wrong_values_end_in_a_reply_or_a_backend_error(model, data):
    events = [json.loads(found) for found in re.findall(rb"\{.*\}", good_body(OWN[0]))]
    node, key = data.draw(st.sampled_from(list(places(events))))
    node[key] = data.draw(junk)
    model.will(Raw(200, [b"".join(map(event, events))], "text/event-stream"))
    reply, fault = await outcome(SemanticKernel(base_url=model.url)(HI))
    assert bool(fault) != ("finish" in reply.metadata)
    assert Message.from_json(reply.to_json()) == reply
