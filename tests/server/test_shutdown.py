import os
import signal
from uuid import uuid4

import pytest
from websockets.exceptions import ConnectionClosed

from tests.model_service import Gate
from tests.site import CATALOG, eventually, listens


@pytest.fixture
def person(new_site, model):
    new_site.apply(CATALOG.format(url=model.url))
    return new_site.person()


def test_after_sigterm_replies_finish_and_no_new_one_begins(new_site, person, model, connect, sdk):
    new_site.start()
    gate = Gate()
    for _ in range(2):
        model.will("Before", gate, " and after")
    (client := connect(person)).send()
    client.until("grew")
    stream = sdk(person).chat.completions.create(
        model="helper", messages=[{"role": "user", "content": "Hi"}], stream=True
    )
    os.kill(new_site.pid, signal.SIGTERM)
    eventually(lambda: not listens(new_site.port))
    client.send(conversation=str(uuid4()))
    assert client.until("later", "accepted") == {"type": "later"}
    gate.set()
    assert client.until_the_end()["status"] == "complete"
    assert "".join(chunk.choices[0].delta.content or "" for chunk in stream) == "Before and after"
    with pytest.raises(ConnectionClosed):
        client.until("anything")
    assert (new_site.ended(), len(model.calls), '"warning"' in new_site.log) == (0, 2, False)
    assert new_site.shell("print(*Call.objects.values_list('outcome', flat=True))") == "complete complete\n"


@pytest.mark.parametrize(
    ("drain", "signals"),
    [("1", [signal.SIGTERM]), ("600", [signal.SIGINT]), ("600", [signal.SIGTERM] * 2)],
    ids=["the time is up", "ctrl-c", "a second signal"],
)
def test_a_reply_that_is_given_no_time_is_marked_at_once_and_keeps_its_words(
    new_site, person, model, connect, drain, signals
):
    new_site.start("--drain", drain)
    model.will("Shown words", Gate())
    (client := connect(person)).send()
    client.until("grew")
    for number in signals:
        os.kill(new_site.pid, number)
        eventually(lambda: not listens(new_site.port))
    assert (new_site.ended(), "traceback" in new_site.log.lower()) == (0, False)
    stored = new_site.shell(
        "turn = Turn.objects.get(depth=1); print(turn.status, turn.message.text, Call.objects.count())"
    )
    assert stored == "interrupted Shown words 1\n"
