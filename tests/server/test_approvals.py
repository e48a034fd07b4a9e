import re
from uuid import uuid4

import pytest

from tests.model_service import calling
from tests.site import eventually


@pytest.fixture
def waiting(shop, model, connect):
    """A client whose reply is waiting to pay."""

    def waiting(**arguments):
        model.will("Paying.", calling("pay", {"amount": 5, **arguments}))
        (client := connect(person := shop.person())).send(agent="shopper")
        assert client.until_the_end()["status"] == "waiting"
        return person, client, {"turn": client.reply_id, "call": "call_1"}

    return waiting


def decide(client, call, allow=True):
    client.command("decide", id=str(uuid4()), allow=allow, **call)


def page(person, client):
    return re.sub(r"\s+", " ", person.request("GET", f"/c/{client.conversation}/").text)


def test_an_approval_survives_a_restart_and_records_who_decided(shop, model, connect, waiting):
    person, client, call = waiting()
    shop.kill()
    shop.start()
    assert (">Allow<" in page(person, client), shop.mcp.paid) == (True, [])
    decide(client := connect(person, client.conversation), call)
    assert client.until_the_end()["status"] == "complete"
    assert (shop.mcp.paid, model.calls[1].results) == (["5"], ["Paid 5."])
    assert f"allowed by {person.name}" in page(person, client)


def test_a_call_runs_once_however_many_tabs_allow_it_and_whenever(shop, model, connect, waiting):
    person, client, call = waiting()
    tabs = [connect(person, client.conversation) for _ in range(4)]
    for tab in tabs:
        decide(tab, call)
    assert client.until_the_end()["status"] == "complete"
    decide(late := connect(person, client.conversation), call)
    assert late.until("accepted", "refused")["type"] == "accepted"
    decide(late, call, allow=False)
    assert late.until("accepted", "refused")["message"] == "That call has already been allowed."
    assert (shop.mcp.paid, len(model.calls)) == (["5"], 2)


def test_a_crash_in_mid_call_leaves_its_outcome_unknown_and_never_runs_it_again(shop, model, connect, waiting):
    person, client, call = waiting(seconds=60)
    decide(client, call)
    eventually(lambda: shop.mcp.paid)
    shop.kill()
    shop.start()
    eventually(lambda: "Outcome unknown" in page(person, client))  # On PostgreSQL, once its lease has run out.
    decide(client := connect(person, client.conversation), call)
    client.send("Did it work?", agent="shopper")
    assert client.until_the_end()["status"] == "complete"
    assert (shop.mcp.paid, "outcome is unknown" in model.calls[1].results[0]) == (["5"], True)


def test_a_new_message_closes_open_calls(shop, model, waiting):
    person, client, call = waiting()
    client.send("Never mind", agent="shopper")
    assert client.until_the_end()["status"] == "complete"
    decide(client, call)
    assert client.until("refused")["message"] == "That call is no longer waiting for approval."
    assert (shop.mcp.paid, "was not run" in model.calls[1].results[0]) == ([], True)
    assert ">Allow<" not in page(person, client)


def test_nobody_else_can_decide_not_even_an_admin(shop, connect, waiting):
    _, client, call = waiting()
    (other := connect(shop.person(admin=True))).conversation = client.conversation
    decide(other, call)
    assert (other.until("accepted", "refused")["type"], shop.mcp.paid) == ("refused", [])


def test_a_server_that_has_died_fails_its_call_and_not_the_chat(shop, model, waiting):
    _, client, call = waiting()
    shop.mcp.kill()
    try:
        decide(client, call)
        assert client.until_the_end()["status"] == "complete"
    finally:
        shop.mcp.start()
    assert "could not be reached" in model.calls[1].results[0]


def test_another_try_closes_the_waiting_call_and_leaves_it_on_show_in_its_own_branch(waiting):
    person, client, call = waiting()
    client.command("retry", id=str(uuid4()), agent="shopper", turn=call["turn"])
    assert "2/2" in client.until("began")["html"]
    client.until_the_end()
    assert "Not run" in person.request("GET", f"/c/{client.conversation}/?at={call['turn']}").text
    decide(client, call)
    assert "no longer waiting" in client.until("refused")["message"]
