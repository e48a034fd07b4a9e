import json
import re
import socket
import time
from datetime import UTC, datetime, timedelta

from tests.chatapp.transfer.exports import chatgpt, unzipped
from tests.site import CATALOG, eventually

COUNT = "print(Conversation.objects.count(), Turn.objects.count())"
LARGE = """
from agents import File, Message
import os
user = User.objects.get(pk={user})
conversation = user.conversations.create(title="Large", seq=1)
conversation.leaf = Turn.after(None, conversation, Message.user("Hi"), "complete")
conversation.leaf.save()
conversation.save()
for _ in range(60):
    Attachment(owner=user, conversation=conversation).keep("file", File("", data=os.urandom(2**20)))
"""


def announce(person, size):
    return person.request("POST", "/imports/", data={"name": "export.json", "size": size})


def put(person, url, data, offset=0, name="export.json"):
    return person.request("PUT", url, params={"number": 0, "name": name, "offset": offset}, content=data)


def state(person):
    return re.search('data-state="(.*?)"', person.request("GET", "/settings/data/imports/").text)[1]


def test_slices_may_repeat_but_not_skip_or_pass_what_was_announced_and_the_upload_is_not_kept(site, connect):
    data, (person, other) = json.dumps([chatgpt("Sliced")]).encode(), site.people(2)
    client, name = connect(person), "../../escape"
    assert "up to 50 GB" in announce(person, 10**12).json()["error"]
    url = announce(person, len(data)).json()["url"]
    statuses = [
        put(person, url, *piece, name).status_code
        for piece in [(data[:9], 0), (data[:9], 0), (data[20:], 20), (data, 9)]
    ]
    assert statuses == [204, 204, 400, 400]
    assert (put(other, url, data).status_code, person.request("POST", f"{url}start/").status_code) == (404, 400)
    put(person, url, data[9:], 9, name)
    person.request("POST", f"{url}start/")
    client.until("relisted")
    eventually(lambda: state(person) == "done")
    assert "Talk" in person.request("GET", "/lists/").text
    eventually(lambda: not list(site.data.rglob("*escape")))


def test_an_import_ends_with_its_server_and_is_finished_after_a_restart(new_site, model):
    new_site.env["PARLEY_DATA_DIR"] = "data"  # The worker has to find a relative one too.
    new_site.apply(CATALOG.format(url=model.url))
    person, data = new_site.start().person(), json.dumps([chatgpt("Q", "A", id=str(n)) for n in range(1200)]).encode()
    put(person, url := announce(person, len(data)).json()["url"], data)
    person.request("POST", f"{url}start/")
    eventually(lambda: "Talk" in person.request("GET", "/lists/").text)
    assert "still under way" in announce(person, 1).json()["error"]
    new_site.kill()
    time.sleep(0.5)
    assert new_site.shell(COUNT) == new_site.shell(COUNT) != "1200 2400\n"
    new_site.shell(f"Import.objects.update(heard_at='{datetime.now(UTC) - timedelta(minutes=2)}')")
    new_site.start()
    eventually(lambda: state(person) == "done", timeout=90)
    assert new_site.shell(COUNT) == "1200 2400\n"


def test_an_export_is_made_no_faster_than_it_is_read(new_site):
    person = new_site.migrated().start().person()
    new_site.shell(LARGE.format(user=person.id))
    assert len(unzipped(person.request("GET", "/export/").content)) == 62
    with socket.create_connection(("127.0.0.1", new_site.port)) as slow:
        headers = f"Host: localhost\r\nConnection: close\r\nCookie: {person.headers['Cookie']}"
        slow.sendall(f"GET /export/ HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        slow.recv(100)
        time.sleep(1.5)
        for file in (new_site.data / "files/attachments").iterdir():  # What the server has yet to read is left out.
            file.unlink()
        assert sum(map(len, iter(lambda: slow.recv(2**20), b""))) < 30 * 2**20
    assert "traceback" not in new_site.log.lower()
