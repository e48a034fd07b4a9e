"""One person who sends too much is told so, and nobody else is affected."""

import http.client
import json
import socket
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.model_service import Gate
from tests.site import eventually


def frame(opcode, payload=b"", length=None):
    """As a client sends it, with a mask of zeros."""
    length = length or len(payload)
    size = bytes([0x80 | length]) if length < 126 else b"\xff" + length.to_bytes(8)
    return bytes([0x80 | opcode]) + size + bytes(4) + payload


def closing_words(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.until("anything")
    return closed.value.rcvd.reason


@pytest.fixture(autouse=True)
def _a_bystander_chats_on(site, connect):
    client = connect(site.person())
    yield
    client.send()
    assert client.until_the_end()["status"] == "complete"


def test_commands_past_the_allowance_are_put_off_on_the_socket_and_by_post_until_it_has_grown_again(site, connect):
    client = connect(person := site.person())
    with suppress(ConnectionClosed):
        for _ in range(200):
            client.socket.send("junk")
    assert "too much at once" in client.until("later")["message"]
    assert 75 < len(client.frames) < 200
    eventually(lambda: person.request("POST", "/commands/", content=bytes(190_000)).json()["type"] == "later")
    eventually(lambda: person.request("POST", "/commands/", content="junk").json()["type"] == "refused")


def test_large_messages_come_one_after_another(site, connect):
    first, second, third = (connect(person) for person in [site.person()] * 3)
    second.send("x" * 3_900_000)
    third.send("x" * 3_900_000)
    assert {client.until("accepted", "later")["type"] for client in (second, third)} == {"accepted", "later"}
    first.send()
    assert first.until_the_end()["status"] == "complete"


@pytest.mark.parametrize("opcode", [1, 9], ids=["text", "pings"])
def test_a_flood_of_frames_ends_its_socket(site, connect, opcode):
    (client := connect(site.person())).socket.socket.sendall(frame(opcode) * 1500)
    assert closing_words(client) == "Too many frames at once."


def test_a_message_past_the_limit_is_refused_by_its_header(site, connect):
    (client := connect(site.person())).socket.socket.sendall(frame(1, length=2**40))
    assert closing_words(client) == "A message can have up to 4,000,000 bytes."


def test_messages_that_are_never_finished_cannot_fill_the_memory_or_crowd_out_another(site, connect):
    person = site.person()
    for client in (clients := [connect(person) for _ in range(20)]):
        with suppress(OSError):
            client.socket.socket.sendall(frame(1, bytes(3_900_000), length=3_999_999))
    eventually(lambda: sum(client.socket.close_code is not None for client in clients) >= 3)
    (other := connect(site.person())).send("x" * 3_000_000)
    assert other.until_the_end()["status"] == "complete"
    for client in clients:
        with suppress(OSError):
            client.socket.socket.shutdown(socket.SHUT_RDWR)


def test_a_person_has_up_to_a_hundred_sockets(site, connect):
    person = site.person()
    clients = [connect(person) for _ in range(100)]
    with pytest.raises(InvalidStatus):
        connect(person)
    clients[0].socket.close()
    person.request("GET", "/")
    connect(person)


def test_large_bodies_are_refused_while_others_of_the_same_key_fill_its_room(site, model):
    key, gate = (person := site.person()).new_key(), Gate()
    body = json.dumps({"model": "helper", "messages": [{"role": "user", "content": "Hi"}]}).encode().ljust(53_000_000)

    def post():
        connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)
        connection.request("POST", "/v1/chat/completions", iter([body]), {"Authorization": f"Bearer {key}"})
        return connection

    for _ in range(3):
        model.will("Reading", gate)
    held = [post() for _ in range(3)]
    eventually(lambda: len(model.calls) == 3)
    assert json.load(post().getresponse())["error"]["code"] == "too_many_requests"
    assert person.upload("notes.txt", b"Long. " * 100_000).status_code == 201
    gate.set()
    assert [connection.getresponse().status for connection in held] == [200] * 3
    assert post().getresponse().status == 200


def test_uploads_that_stall_take_room_only_from_their_own_session_and_until_they_are_given_up(site):
    person, stalled = site.person(), []
    for _ in range(3):
        stalled.append(connection := http.client.HTTPConnection("127.0.0.1", site.port))
        connection.request("POST", "/attachments/", b"The start", {**person.headers, "Content-Length": "53300000"})
    text = b"Long. " * 100_000
    assert "at once" in person.upload("notes.txt", text).json()["error"]
    assert site.person().upload("notes.txt", text).status_code == 201
    stalled[0].close()
    eventually(lambda: person.upload("notes.txt", text).status_code == 201)
