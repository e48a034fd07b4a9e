import socket
import stat
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from websockets.exceptions import InvalidStatus

from tests.model_service import Gate
from tests.samples import sample
from tests.site import CATALOG, Site, eventually


def test_a_first_start_is_private_and_prints_the_link_until_there_is_an_admin(new_site):
    site = new_site.start()
    assert site.request("GET", "/healthz").text == "ok"
    assert "Create your admin account" in site.request("GET", site.setup_link.removeprefix(site.url)).text
    assert "Nothing here" in site.request("GET", "/no/such/page/").text  # Not Django's debug page.
    assert site.request("GET", "/accounts/login/", headers={"Host": "evil.example"}).status_code == 400
    assert site.request("GET", "/readyz", headers={"Host": "10.1.2.3:8000"}).text == "ok"
    assert "PARLEY_URL" in site.request("GET", "/", headers={"Host": "chat.example"}).text
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [site.data, *site.data.rglob("*")]} == {0}
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", site.port))
    key = (site.data / "secret-key").read_text()

    site.kill()
    site.manage("createsuperuser", "--noinput", "--username=ada", "--email=ada@example.com")
    assert "/setup/" not in site.start().log
    assert (site.data / "secret-key").read_text() == key


def test_apply_and_dump_need_no_other_command_first_and_no_particular_locale(new_site, model):
    new_site.env["PYTHONIOENCODING"] = "ascii"
    catalog = CATALOG.format(url=model.url).replace("Helper", "Hélper 助手").replace("insiders", "équipe")
    (new_site.folder / "catalog.toml").write_text(catalog)
    new_site.manage("apply", "catalog.toml")
    assert 'name = "Hélper 助手"' in new_site.manage("dump").stdout


def test_a_quiet_reply_keeps_its_lease(site, model, connect):
    model.will("Thinking", gate := Gate())
    (client := connect(site.person())).send()
    client.until("grew")
    ask = f"print(Run.objects.get(conversation='{client.conversation}').expires_at)"
    first = site.shell(ask)
    eventually(lambda: site.shell(ask) > first)
    gate.set()
    assert client.until_the_end()["status"] == "complete"


def test_a_port_that_is_taken_is_named(site, new_site):
    failed = new_site.migrated().manage("serve", "--port", str(site.port), check=False)
    assert failed.returncode == 1
    assert "Address already in use" in failed.stderr
    assert "/setup/" not in failed.stdout


def test_behind_a_proxy_the_public_url_is_a_trusted_host_and_origin(tmp_path, connect):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = Site(tmp_path, PARLEY_URL="https://chat.example.com/").migrated()
    site.port = port
    try:
        page = site.start().request("GET", "/accounts/login/", headers={"Host": "chat.example.com"})
        assert "Secure" in page.headers["Set-Cookie"]
        assert "https://chat.example.com/setup/" in site.log
        connect(person := site.person(), origin="https://chat.example.com")
        with pytest.raises(InvalidStatus):
            connect(person, origin="https://chat.example.com:8443")
    finally:
        site.kill()


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused_as_it_arrives(site, chunked):
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as connection:
        framing = "Transfer-Encoding: chunked" if chunked else "Content-Length: 9000000000"
        connection.sendall(f"POST /attachments/ HTTP/1.1\r\nHost: 127.0.0.1\r\n{framing}\r\n\r\n".encode())
        if chunked:
            connection.sendall(b"ffffffff\r\n" + bytes(64_000_001))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert site.request("GET", "/healthz").text == "ok"


def test_a_file_past_the_limit_is_refused_by_name(site):
    assert site.person().upload("huge.png", bytes(51 * 2**20)).json()["error"].startswith("huge.png is ")


def test_replies_go_on_while_large_images_are_converted(site, connect):
    client, uploader = connect(site.person()), site.person()
    photo = sample("images/camera-43-megapixels.jpg").read_bytes()
    with ThreadPoolExecutor(8) as pool:
        uploads = [pool.submit(uploader.upload, "photo.jpg", photo) for _ in range(8)]
        next(as_completed(uploads))  # The first to be sent may be the last to get its turn.
        client.send()
        assert client.until_the_end()["status"] == "complete"
        assert not all(upload.done() for upload in uploads)
    assert {upload.result().status_code for upload in uploads} == {201}


def test_without_redis_another_process_can_still_stop_a_reply(site, model, connect, tmp_path):
    (other := Site(tmp_path)).env = site.env
    model.will("Shown words", Gate())
    (client := connect(person := site.person())).send()
    client.until("grew")
    try:
        person.site = other.start()
        connect(person, client.conversation).command("stop", turn=client.reply_id)
        assert client.until_the_end()["status"] == "stopped"
    finally:
        other.kill()
