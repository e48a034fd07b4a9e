"""Parley with a real Redis, and `doctor` behind a real nginx."""

import subprocess
from contextlib import contextmanager

import pytest
import trustme

from tests.model_service import Gate
from tests.server.socket_client import Client
from tests.site import CATALOG, PROJECT, Person, Site, eventually, free_port, listens

SERVERS = PROJECT / ".tools/servers"
NGINX = """
daemon off;
user root;  # Its default group is not on Debian. Anyone but root stays who they are.
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate site.pem;
        ssl_certificate_key site.pem;
        location / {{ proxy_pass {site}; {more} }}
    }}
}}
"""
SOUND = """
proxy_http_version 1.1;
proxy_set_header Host $http_host;
proxy_set_header Upgrade $http_upgrade;
proxy_set_header Connection $http_connection;
proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
client_max_body_size 64m;
"""


@contextmanager
def serving(port, *command, cwd):
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: listens(port))
            yield
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("more", "faults"),
    [(SOUND, []), ("", ["X-Forwarded-For", "Upgrade", "client_max_body_size"])],
    ids=["sound", "bare"],
)
def test_doctor_tells_what_a_proxy_lacks(new_site, tmp_path, more, faults):
    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    port, new_site.port = free_port(), free_port()
    new_site.env |= {
        "PARLEY_URL": f"https://127.0.0.1:{port}",
        "PARLEY_PROXIES": "1",
        "SSL_CERT_FILE": str(tmp_path / "ca.pem"),
    }
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, site=new_site.start().url, more=more))
    with serving(
        port, SERVERS / "sbin/nginx", "-e", "stderr", "-p", tmp_path, "-c", tmp_path / "nginx.conf", cwd=tmp_path
    ):
        said = new_site.manage("doctor", check=False).stdout
    assert (said.count("FAIL"), [fault for fault in faults if fault in said]) == (len(faults), faults)


def test_with_redis_a_reply_is_followed_and_stopped_from_another_process(new_site, tmp_path, model):
    port = free_port()
    new_site.env["REDIS_URL"] = f"redis://127.0.0.1:{port}"
    (folder := tmp_path / "other").mkdir()
    (other := Site(folder)).env = new_site.env
    with serving(
        port, SERVERS / "bin/redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", "", cwd=tmp_path
    ):
        new_site.apply(CATALOG.format(url=model.url))
        assert "published came back" in new_site.manage("doctor").stdout
        person = new_site.start().person()
        try:
            model.will("Words", Gate())
            here = Client(person)
            there = Client(Person(other.start(), person.id, person.name, person.session), here.conversation)
            with here.socket, there.socket:
                here.send()
                assert "Words" in str(there.until("grew"))
                there.command("stop", turn=there.reply_id)
                assert here.until_the_end()["status"] == "stopped"
        finally:
            other.kill()
