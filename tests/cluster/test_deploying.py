"""The files that docs/deploying.md offers."""

import json
import subprocess
from contextlib import ExitStack

import pytest

from tests.cluster.servers import PROGRAMS, Caddy, Nginx
from tests.site import PROJECT, free_port

pytestmark = pytest.mark.xdist_group("cluster")
HEADERS = ("X-Forwarded-For", "Upgrade", "client_max_body_size")


@pytest.mark.parametrize("proxy", ["nginx", "caddy", "bare nginx"])
def test_doctor_passes_either_proxy_and_tells_what_a_bare_one_lacks(cluster, proxy):
    node, faults = cluster.nodes[0], HEADERS if proxy == "bare nginx" else ()
    arguments = (port := free_port(), cluster.nodes, cluster.certificate)
    server = Caddy(*arguments) if proxy == "caddy" else Nginx(*arguments, without=faults)
    with ExitStack() as stack:
        stack.callback(server.remove)
        stack.callback(node.env.update, PARLEY_URL=cluster.url)
        node.env["PARLEY_URL"] = f"https://127.0.0.1:{server.start().port}"
        said = node.manage("doctor", check=False).stdout
    assert (said.count("FAIL"), tuple(fault for fault in faults if fault in said)) == (len(faults), faults), said
    assert ("published came back" in said, "stored in the bucket files" in said, str(port) in said) == (True,) * 3


def test_an_https_url_alone_satisfies_djangos_checks_and_keeps_browsers_on_tls(cluster):
    assert "no issues" in cluster.nodes[0].manage("check", "--deploy", "--fail-level", "WARNING").stdout
    assert cluster.request("GET", "/accounts/login/").headers["Strict-Transport-Security"] == "max-age=31536000"
    plain = cluster.nodes[0].request("GET", "/accounts/login/", headers={"X-Forwarded-Proto": "http"})
    assert (plain.status_code, plain.headers["Location"]) == (301, f"{cluster.url}/accounts/login/")


def test_the_compose_file_is_valid_and_its_caddy_knows_every_node():
    env = {"PARLEY_URL": "https://chat.example.com", "DATABASE_PASSWORD": "secret"}
    command = [PROGRAMS / "bin/docker-compose", "config", "--format", "json"]
    services = json.loads(subprocess.run(command, cwd=PROJECT, env=env, check=True, capture_output=True).stdout)[
        "services"
    ]
    nodes = [f"{name}:8000" for name, service in services.items() if "build" in service]
    assert services["caddy"]["environment"]["PARLEY_NODES"].split() == nodes
