"""Any node serves any request. A person comes three times: through the proxy, at node one and at node two."""

import http.client
import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import openai
import psycopg
import pytest
from websockets.exceptions import ConnectionClosed

from tests.chatapp.pictures.card import card, saved
from tests.chatapp.transfer.exports import chatgpt, zipped
from tests.model_service import Gate, calling
from tests.site import PASSWORD, Person, Site, eventually

pytestmark = pytest.mark.xdist_group("cluster")


def sign_in(person, password):
    headers = person.headers | {"Cookie": f"csrftoken={person.cookies['csrftoken']}"}
    return person.site.request(
        "POST", "/accounts/login/", data={"login": person.name, "password": password}, headers=headers
    )


def test_a_reply_is_followed_and_stopped_from_another_node(cluster, connect, model):
    _, one, two = cluster.person()
    model.will("Words", Gate())
    there = connect(two, (here := connect(one)).conversation)
    here.send()
    assert "Words" in str(there.until("grew"))
    there.command("stop", turn=there.reply_id)
    assert [client.until_the_end()["status"] for client in (here, there)] == ["stopped"] * 2


def test_a_call_that_is_allowed_on_both_nodes_at_once_runs_once(cluster, connect, model):
    _, one, two = cluster.person()
    model.will(calling("pay", {"amount": 7}))
    there = connect(two, (here := connect(one)).conversation)
    here.send(agent="shopper")
    assert [client.until_the_end()["status"] for client in (here, there)] == ["waiting"] * 2
    for number, client in enumerate((here, there)):
        client.command("decide", id=f"{number:032}", turn=client.reply_id, call="call_1", allow=True)
    assert [client.until_the_end()["status"] for client in (here, there)] == ["complete"] * 2
    assert cluster.shop.paid == ["7"]


def test_a_message_that_waits_for_another_nodes_switch_of_branch_follows_the_new_branch(cluster, connect, model):
    model.will("First version")
    (client := connect(cluster.person()[1])).send()
    client.until_the_end()
    first = client.reply_id
    client.command("retry", id=str(uuid4()), agent="helper", turn=first)
    client.until_the_end()
    with psycopg.connect(cluster.postgres.url) as other:
        other.execute("UPDATE conversations_conversation SET leaf_id = %s WHERE id = %s", [first, client.conversation])
        client.send("Go on")
        eventually(lambda: other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
    client.until_the_end()
    assert [text for _, text in model.calls[-1].messages] == ["Hi", "First version", "Go on"]


def test_a_node_that_freezes_in_a_transaction_loses_its_locks(cluster, connect):
    (client := connect(person := cluster.person()[1])).send()
    client.until_the_end()
    lock = "SELECT 1 FROM conversations_conversation WHERE id = %s FOR UPDATE"
    with psycopg.connect(cluster.postgres.url, options="-c lock_timeout=12s") as other:
        other.execute(lock, [client.conversation])
        client.send()
        eventually(lambda: other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        os.kill(person.site.pid, signal.SIGSTOP)
        try:
            other.commit()  # Now the frozen node has the lock.
            time.sleep(0.5)
            assert other.execute(lock, [client.conversation]).fetchone()
        finally:
            os.kill(person.site.pid, signal.SIGCONT)
    assert client.until("later", "accepted")["type"] == "later"


def test_a_quota_holds_against_messages_to_both_nodes_at_once(cluster, connect, model):
    clients = [connect(person) for person in cluster.person()[1:] * 6]
    for client in clients:
        client.send(agent="rationed")
    for client in clients:
        if client.until("accepted", "refused")["type"] == "accepted":
            client.until_the_end()
    assert len(model.calls) == 3


def test_a_backends_limit_holds_across_nodes(cluster, connect, model):
    model.will("Busy", gate := Gate())
    (first := connect(cluster.person()[1])).send(agent="queued")
    first.until("grew")
    (second := connect(cluster.person()[2])).send(agent="queued")
    assert ("next in the queue" in second.until("grew")["footer"], len(model.calls)) == (True, 1)
    gate.set()
    assert second.until_the_end()["status"] == "complete"


def test_failed_sign_ins_are_counted_across_nodes(cluster):
    _, one, two = cluster.person()
    assert ["Too many" in sign_in(each, "wrong").text for each in (one, two) * 3] == [False] * 5 + [True]


def test_signing_out_closes_a_socket_on_another_node(cluster, connect):
    _, one, two = cluster.person()
    client = connect(two)
    one.request("POST", "/accounts/logout/")
    with pytest.raises(ConnectionClosed):
        client.until("anything")


def test_a_change_applies_to_the_next_turn_on_every_node(cluster, connect, model):
    clients = [connect(person) for person in cluster.person()[1:]]
    for instructions in ("Be old.", "Be new."):
        cluster.nodes[0].apply(
            f'agents.changing = {{ backend = "lab", model = "large", instructions = "{instructions}" }}'
        )
        for client in clients:
            client.send(agent="changing")
            client.until_the_end()
            assert model.calls[-1].messages[0] == ("system", instructions)


def test_a_file_is_in_the_bucket_for_every_node_and_goes_with_its_conversation_even_after_an_outage(
    cluster, connect, model
):
    (_, one, two), before = cluster.person(), cluster.minio.names
    files = [one.upload("card.png", saved(card(), "PNG")).json(), one.upload("notes.txt", b"Remember the milk.").json()]
    (client := connect(two)).send(files=[file["id"] for file in files])
    client.until_the_end()
    assert ("image" in dict(model.calls[0].heard), "Remember the milk." in str(model.calls[0].body)) == (True, True)
    assert two.request("GET", files[1]["url"]).content == b"Remember the milk."
    assert (len(cluster.minio.names - before), list(one.site.data.glob("files/*"))) == (3, [])

    cluster.minio.stop()
    try:
        assert "cannot store files" in one.upload("late.txt", b"Late.").json()["error"]
        two.request("POST", f"/c/{client.conversation}/delete/")
        two.site.let_expire(client.conversation)
        eventually(lambda: "still in storage" in one.site.log + two.site.log)
    finally:
        cluster.minio.start()
    eventually(lambda: cluster.minio.names <= before)


def test_downloads_that_are_not_read_leave_the_databases_connections_to_others(cluster):
    _, one, _ = cluster.person()
    url = one.upload("long.txt", text := b"A long line of it.\n" * 400_000).json()["url"]
    connections = [http.client.HTTPConnection("127.0.0.1", one.site.port, timeout=60) for _ in range(30)]
    for connection in connections:
        connection.request("GET", url, headers=one.headers)
    responses = [connection.getresponse() for connection in connections]
    assert ({response.status for response in responses}, one.request("GET", "/").status_code) == ({200}, 200)
    assert responses[0].read() == text


def test_another_site_on_the_same_redis_hears_nothing_of_this_one(cluster, new_site, connect):
    new_site.env |= {"REDIS_URL": cluster.redis.url, "DATABASE_URL": ""}
    new_site.apply("")
    new_site.start()
    ours = cluster.person()[1]
    sign_in_as = (
        f"c = Client(); c.force_login(User.objects.get_or_create(pk={ours.id})[0]); print(c.session.session_key)"
    )
    session = new_site.shell(f"from django.test import Client; {sign_in_as}").strip()
    there = connect(Person(new_site, ours.id, "", session))
    (here := connect(ours)).send()
    here.until_the_end()
    with pytest.raises(TimeoutError):
        there.socket.recv(timeout=1)


def test_the_slices_of_an_import_may_each_reach_another_node(cluster):
    (_, *at), before = cluster.person(), cluster.minio.names
    data = zipped({"conversations.json": [chatgpt("Hi", title="Sliced")]})
    url = at[0].request("POST", "/imports/", data={"name": "export.zip", "size": len(data)}).json()["url"]
    for turn, offset in enumerate(range(0, len(data), 100)):
        where = {"number": 0, "name": "export.zip", "offset": offset}
        assert at[turn % 2].request("PUT", url, params=where, content=data[offset : offset + 100]).status_code == 204
    at[1].request("POST", f"{url}start/")
    eventually(lambda: "Sliced" in at[0].request("GET", "/lists/").text)
    eventually(lambda: cluster.minio.names <= before)


def test_a_backup_moves_the_buckets_files_to_a_single_node(cluster, tmp_path):
    cluster.person()[0].upload("kept.txt", b"Kept in a bucket.")
    cluster.nodes[0].manage("backup", tmp_path / "site.zip")
    single = Site(tmp_path, DATABASE_URL="", PARLEY_SECRET_KEY=cluster.env["PARLEY_SECRET_KEY"])
    single.manage("restore", "site.zip")
    assert single.files_holding(b"Kept in a bucket.")


def test_a_rolling_restart_interrupts_nobody(cluster, connect, model):
    proxied, *at = cluster.person()
    options = {"http_client": openai.DefaultHttpxClient(verify=cluster.tls, trust_env=False), "max_retries": 0}
    api = openai.OpenAI(base_url=f"{cluster.url}/v1", api_key=proxied.new_key(), **options).chat.completions
    for person, other in (at, at[::-1]):
        model.will("Before", gate := Gate(), " and after")
        (writing := connect(person)).send()
        writing.until("grew")
        idle, watching = connect(person), connect(other, writing.conversation)
        os.kill(person.site.pid, signal.SIGTERM)
        with pytest.raises(ConnectionClosed):
            idle.until("anything")
        for _ in range(4):
            assert api.create(model="helper", messages=[{"role": "user", "content": "Hi"}]).choices[0].message.content
        gate.set()
        assert [client.until_the_end()["status"] for client in (writing, watching)] == ["complete"] * 2
        assert person.site.ended() == 0
        person.site.start()


def test_a_frozen_nodes_reply_is_interrupted_within_20_seconds_and_it_can_add_no_word(cluster, connect, model):
    _, one, two = cluster.person()
    model.will("Shown words", gate := Gate(), " too late")
    watching = connect(two, (writing := connect(one)).conversation)
    writing.send()
    watching.until("grew")
    os.kill(one.site.pid, signal.SIGSTOP)
    try:
        assert json.loads(watching.socket.recv(timeout=20)) == {"type": "stale"}
        gate.set()
        watching.send("Go on")
        watching.until_the_end()
    finally:
        os.kill(one.site.pid, signal.SIGCONT)
    assert one.site.signal(signal.SIGTERM) == 0  # It ends only when it has no reply left to write.
    with pytest.raises(ConnectionClosed):
        writing.until("anything")
    one.site.start()
    page = one.request("GET", f"/c/{writing.conversation}/").text
    assert re.findall('data-role="assistant" data-status="(.*?)"', page) == ["interrupted", "complete"]
    assert ("Shown words" in page, "too late" in page + str(writing.frames + watching.frames)) == (True, False)


def test_people_chat_on_while_redis_is_down_and_nodes_hear_each_other_again_after_it(cluster, connect):
    _, one, two = cluster.person()
    there = connect(two, (here := connect(one)).conversation)
    cluster.redis.stop()
    try:
        (late := connect(one)).send()
        assert late.until_the_end()["status"] == "complete"
        eventually(lambda: all("Redis is lost" in node.log for node in cluster.nodes))
        assert one.site.request("GET", "/readyz").text == "ok"
        assert sign_in(one, PASSWORD).status_code == 302
        assert ["Too many" in sign_in(one, "wrong").text for _ in range(6)] == [False] * 5 + [True]
    finally:
        cluster.redis.start()
    eventually(lambda: all("Redis is back" in node.log for node in cluster.nodes))
    here.send()
    assert there.until_the_end()["status"] == "complete"


def test_a_restart_of_the_database_only_delays_a_reply_and_a_message(cluster, connect, model):
    _, one, two = cluster.person()
    model.will("Before", gate := Gate(), " and after")
    (writing := connect(one)).send()
    writing.until("grew")
    sending = connect(two)
    cluster.postgres.stop()
    try:
        gate.set()
        sending.send("Again", id=(message := f"{7:032}"))
        assert [one.site.request("GET", path).text for path in ("/healthz", "/readyz")] == ["ok", "no database"]
        assert "nothing you type is lost" in sending.until("later")["message"]
    finally:
        cluster.postgres.start()
    sending.send("Again", id=message)
    assert [client.until_the_end()["status"] for client in (writing, sending)] == ["complete"] * 2
    command = {"type": "follow", "conversation": sending.conversation, "seq": 0}
    with ThreadPoolExecutor(60) as pool:  # As pages come back, with more requests than there are connections.
        answers = pool.map(lambda _: two.request("POST", "/commands/", json=command), range(60))
        assert {answer.json()["type"] for answer in answers} == {"snapshot"}
