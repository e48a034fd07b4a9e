import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.model_service import Gate, words
from tests.site import PASSWORD, eventually


def test_a_turn_is_accepted_then_begins_grows_and_ends_in_numbered_events(site, connect, model):
    model.will("One", gate := Gate(), " two")
    (client := connect(site.person())).send()
    assert "One" in str(client.until("grew")["patches"])
    gate.set()
    assert client.until_the_end()["status"] == "complete"
    assert [frame["type"] for frame in client.frames[:4]] == ["current", "accepted", "began", "grew"]
    assert [frame["seq"] for frame in client.frames[2:]] == list(range(1, len(client.frames) - 1))


def test_fifty_people_who_send_at_the_same_instant_are_all_answered_and_stored(site, connect, model):
    people = site.people(50)
    clients = [connect(person) for person in people]
    for _ in people:
        model.will(*(step for word in words(0, 20) for step in (word, 0.01)))
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda client: client.send(f"Question {client.conversation}"), clients))
    assert [client.until_the_end()["status"] for client in clients] == ["complete"] * 50
    for person, client in zip(people, clients, strict=True):
        page = person.request("GET", f"/c/{client.conversation}/").text
        assert f"Question {client.conversation}" in page
        assert "".join(words(0, 20)).strip() in page


def test_a_reply_is_finished_and_stored_with_no_socket_open(site, connect, model):
    model.will("One", gate := Gate(), " two")
    (client := connect(person := site.person())).send()
    client.until("grew")
    client.socket.close()
    gate.set()
    eventually(lambda: "One two" in person.request("GET", f"/c/{client.conversation}/").text)
    assert not model.calls[0].hung_up.is_set()


def test_nobody_follows_or_stops_someone_elses_reply(site, connect, model):
    model.will("Secret", gate := Gate(), " words")
    (owner := connect(site.person())).send()
    owner.until("grew")
    other = connect(site.person(admin=True), owner.conversation)
    other.command("stop", turn=owner.reply_id)
    other.until("current")
    gate.set()
    assert owner.until_the_end()["status"] == "complete"
    other.command("follow", seq=0)
    other.until("current")
    assert other.frames == [{"type": "current"}] * 3


def test_the_socket_takes_only_our_own_page_and_only_signed_in(site, connect):
    person = site.person()
    refused = [
        {"origin": origin} for origin in (None, "null", "https://evil.example", f"http://127.0.0.1:{site.port + 1}")
    ]
    for options in [*refused, {"additional_headers": {}}]:
        with pytest.raises(InvalidStatus, match="403"):
            connect(person, **options)


@pytest.mark.parametrize("how", ["sign out", "disabled in admin", "disabled by another process", "new password"])
def test_the_socket_closes_when_its_sign_in_ends(site, connect, how):
    client, bystander = connect(person := site.person()), connect(site.person())
    if how == "sign out":
        person.request("POST", "/accounts/logout/")
    elif how == "disabled in admin":
        form = {"username": person.name, "date_joined_0": "2027-01-01", "date_joined_1": "00:00"}
        site.person(admin=True).request("POST", f"/admin/auth/user/{person.id}/change/", data=form)
    else:
        change = "password='!'" if how == "new password" else "is_active=False"
        site.shell(f"User.objects.filter(pk={person.id}).update({change})")
    with pytest.raises(ConnectionClosed):
        client.until("anything")
    bystander.send()
    assert bystander.until_the_end()["status"] == "complete"


def test_junk_is_refused_and_the_socket_goes_on(site, connect):
    client = connect(site.person())
    for junk in ("{", b"\xff", '{"type": "send", "text": 1}'):
        client.socket.send(junk)
        assert "not a command" in client.until("refused")["message"]
    client.send()
    assert client.until_the_end()["status"] == "complete"


def test_a_message_of_megabytes_arrives_whole_and_one_past_the_limit_does_not(site, connect, model):
    client, text = connect(site.person()), "0123456789 é\n" * 200_000
    client.send(text)
    client.until_the_end()
    assert model.calls[0].messages == [("user", text)]
    with pytest.raises(ConnectionClosed):  # noqa: PT012
        client.send("x" * 4_000_001)
        client.until("accepted")


def test_a_reply_that_never_ends_is_cut_off(site, connect, model):
    model.will(*["word " * 2000 + "\n\n"] * 110, Gate())
    (client := connect(site.person())).send()
    assert client.until_the_end()["status"] == "truncated"
    assert model.calls[0].hung_up.wait(10)


def test_a_page_that_does_not_read_is_dropped_and_one_that_does_is_not(site, connect):
    (reader := connect(person := site.person())).send("x" * 3_000_000)
    reader.until_the_end()
    reader.command("receipt", token=next(frame for frame in reader.frames if frame["type"] == "receipt")["token"])
    silent = connect(person, reader.conversation)
    for _ in range(15):
        reader.command("follow", seq=0)
        reader.command("receipt", token=reader.until("receipt")["token"])
    with pytest.raises(ConnectionClosed):  # noqa: PT012
        for _ in range(15):
            silent.command("follow", seq=0)
            silent.until("snapshot")


def test_deleting_a_conversation_in_mid_reply_ends_the_call_and_leaves_no_byte_of_it(site, connect, model):
    (client := connect(person := site.person())).send("Unrepeatable and indexed")
    client.until_the_end()
    model.will("Unrepeatable answer", Gate())
    client.send("Unrepeatable question")
    client.until("grew")
    person.request("POST", f"/c/{client.conversation}/delete/")
    client.until("stale")
    assert model.calls[1].hung_up.wait(20)
    site.let_expire(client.conversation)
    eventually(lambda: not site.files_holding(b"nrepeatable"))


def test_a_snapshot_may_be_larger_than_a_message_and_holds_fewer_turns_when_they_are_long(site, connect):
    client = connect(person := site.person())
    for text in ("The first", "<" * 2_000_000):
        client.send(text)
        client.until_the_end()
    html = connect(person, client.conversation).frames[-1]["html"]
    assert (len(html) > 8_000_000, "The first" in html, "data-more" in html) == (True, False, True)


def test_the_bytes_of_a_reply_with_long_code_and_tables_grow_with_its_length(site, connect, model):
    def wire(lines):
        text = (
            "```python\n"
            + "x = f(1, 'a')  # note\n" * lines
            + "```\n\n| A | B |\n|-|-|\n"
            + "| one | **two** |\n" * lines
        )
        model.will(*(step for at in range(0, len(text), 400) for step in (text[at : at + 400], 0.06)))
        (client := connect(site.person())).send()
        client.until_the_end()
        return len(json.dumps(client.frames))

    assert wire(400) < 4.5 * wire(100)


def test_an_account_is_deleted_in_the_middle_of_its_replies(site, connect, model):
    person = site.person()
    for _ in range(4):
        model.will(*["Word ", 0.005] * 5000)
        (client := connect(person)).send()
        client.until("grew")
    assert "is deleted" in person.request("POST", "/settings/account/", data={"password": PASSWORD}).text
    assert all(call.hung_up.wait(20) for call in model.calls)
