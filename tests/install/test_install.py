"""Parley as users get it: installed away from the checkout, without its extras. `make test-install` runs these."""

import os
import re
import subprocess
import sys

import pytest

from tests.chatapp.pictures.card import card, saved
from tests.server.socket_client import Client
from tests.site import CATALOG, PROJECT, Site


def uv(*arguments):
    subprocess.run([os.environ.get("UV", "uv"), "--quiet", *arguments], check=True)


def wheel(folder):
    uv("build", PROJECT, "--out-dir", folder)  # By way of the source distribution, so that is tried too.
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{PROJECT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_parley_serves_its_page_and_chats(tmp_path, model, source):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, source(tmp_path / "dist"))
    site = Site(tmp_path, command=[venv / "bin" / "parley"])
    try:
        link = site.start().setup_link
        assert "Not installed" in site.request("GET", link.removeprefix(site.url)).text
        site.apply(CATALOG.format(url=model.url))
        person = site.person(admin=True)
        pages = person.request("GET", "/").text + person.request("GET", "/admin/catalog/agent/add/").text
        assert {site.request("GET", path).status_code for path in re.findall(r'"(/static/[^"]+)"', pages)} == {200}

        client = Client(person)
        client.send("What is this?", files=[person.upload("card.png", saved(card(), "PNG")).json()["id"]])
        assert client.until_the_end()["status"] == "complete"
        assert "Hello there." in person.request("GET", f"/c/{client.conversation}/").text
        client.socket.close()
    finally:
        site.kill()
