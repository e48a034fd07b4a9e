import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.inspector import pieces

messages = st.lists(st.fixed_dictionaries({"role": st.just("user"), "content": st.text('},{"role]:é\0')}), max_size=60)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(messages, min_size=1, max_size=3))
def test_any_request_is_read_back_exactly_whatever_is_already_stored(ann, requests):
    conversation, texts = ann.conversations.create().pk, {}
    for request in requests:
        text, new = json.dumps({"messages": request, "stream": True}, separators=(",", ":")), pieces.Pieces()
        texts[new.add(text)] = text
        new.save(conversation)
    assert {root: pieces.read(conversation, root) for root in texts} == texts
