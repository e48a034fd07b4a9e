"""Names are resolved by a table, and each socket is led to a site on loopback. No packet goes anywhere else."""

import gzip
import socket
from dataclasses import dataclass, field

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from agents import Image, Message, Request, ToolError
from agents.connectors import images
from agents.tools.fetch_url import FetchUrl, fetch_url
from agents.web import download
from agents.web.public import is_public

PUBLIC = "93.184.215.14"
PARAGRAPH = "Crème brûlée is a custard under a layer of burnt sugar, and it is served cold. " * 5
PAGE = f"""<!doctype html><html><head><title>Desserts</title><style>p {{ color: red }}</style></head><body>
<nav><a href="/">Home</a></nav><article><h1>Desserts</h1><p>{PARAGRAPH}<a href="/more">More</a></p></article>
<script>track()</script></body>"""


@dataclass
class Web:
    names: dict = field(default_factory=lambda: {"site.example": [[PUBLIC]], "inside.example": [["10.0.0.5"]]})
    """The answers to each lookup of a name, in turn. The last one stays."""
    pages: dict = field(default_factory=dict)
    dialled: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def serve(self, path, body=b"", kind="text/html", status=200, **headers):
        self.pages[path] = {"body": body, "status": status, "headers": {"Content-Type": kind, **headers}}


@pytest.fixture
async def net(monkeypatch):
    net = Web()

    async def answer(request):
        net.requests.append(request)
        response = web.Response(**net.pages[request.path])
        response.force_close()
        return response

    (app := web.Application()).router.add_get("/{path:.*}", answer)
    await (server := Server(app)).start_server()

    def resolve(host, port, *arguments, **options):
        if not (answers := net.names.get(host)):
            raise socket.gaierror
        addresses = answers.pop(0) if len(answers) > 1 else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    class Diverted(socket.socket):
        def connect(self, address):
            net.dialled.append(address[0])
            if address[0] != PUBLIC:
                raise ConnectionRefusedError
            super().connect(("127.0.0.1", server.port))

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket, "socket", Diverted)
    monkeypatch.setattr(download, "socket", Diverted)
    yield net
    await server.close()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "169.254.1.1", "198.18.0.1"),
        *("192.0.0.192", "168.63.129.16", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fd00::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "2001::1", "fec0::1", "ff0e::1"),
    ],
)
def test_these_addresses_are_not_public(address):
    assert not is_public(address)


def test_these_are():
    assert all(map(is_public, [PUBLIC, "2606:2800:21f::1", f"64:ff9b::{PUBLIC}"]))


NOT_PUBLIC = [
    *("http://inside.example/", "http://127.0.0.1:1/", "http://[::1]/", "http://[::ffff:10.0.0.1]/"),
    *("http://site.example@10.0.0.1/", "http://unknown.example/", "http://2130706433/", "http://0177.0.0.1/"),
    *("file:///etc/hostname", "ftp://site.example/", "http://[/"),
]


@pytest.mark.parametrize("url", NOT_PUBLIC)
async def test_no_connection_is_begun_to_what_is_not_public_directly_or_by_a_redirect(net, url):
    net.serve("/go", status=302, Location=url)
    for asked, dialled in ((url, []), ("http://site.example/go", [PUBLIC])):
        with pytest.raises(ToolError, match=r"not on the public internet|not a valid http"):
            await fetch_url(asked)
        assert net.dialled == dialled


async def test_a_name_that_changes_its_address_is_judged_by_the_one_in_use(net):
    net.names["site.example"] = [[PUBLIC], ["10.0.0.5"]]
    net.serve("/go", status=307, Location="http://site.example:8080/")
    with pytest.raises(ToolError, match="not on the public internet"):
        await fetch_url("http://site.example/go")
    assert net.dialled == [PUBLIC]


async def test_of_a_names_addresses_only_the_public_ones_are_tried(net):
    net.names["site.example"] = [["10.0.0.5", PUBLIC]]
    net.serve("/", b"Plain <b>text</b>", "text/plain")
    assert (await fetch_url("http://site.example/", start=6), net.dialled) == ("<b>text</b>", [PUBLIC])


@pytest.mark.parametrize(
    ("body", "kind", "headers"),
    [
        (gzip.compress(PAGE.encode("utf-8-sig")), "text/html", {"Content-Encoding": "gzip"}),
        (PAGE.encode("cp1252"), "text/html; charset=windows-1252", {}),
        (PAGE.encode(), "text/html; charset=no-such-thing", {}),
    ],
    ids=["gzip", "windows", "unknown charset"],
)
async def test_a_page_is_read_without_its_furniture_and_through_no_proxy(net, monkeypatch, body, kind, headers):
    monkeypatch.setenv("HTTP_PROXY", "http://inside.example/")
    net.serve("/old", status=301, Location="/new")
    net.serve("/new", body, kind, **headers)
    assert await fetch_url(" http://site.example/old ") == f"# Desserts\n\n{PARAGRAPH}[More](http://site.example/more)"


async def test_code_and_the_content_of_a_form_are_part_of_a_page(net):
    net.serve("/", b"<form><p>Run this:</p><pre>if ready:\n    go()</pre></form>")
    assert await fetch_url("http://site.example/") == "Run this:\n\n```\nif ready:\n    go()\n```"


async def test_an_image_is_returned_as_one(net):
    net.serve("/cat.png", b"abc", "image/png")
    image = await fetch_url("http://site.example/cat.png")
    assert (image.data, image.name) == (b"abc", "cat.png")


@pytest.mark.parametrize(
    ("page", "problem"),
    [
        ({"status": 404}, "HTTP 404"),
        ({"status": 302, "Location": "/"}, "more than 10 times"),
        ({"body": b"%PDF", "kind": "application/pdf"}, "This is application/pdf"),
        ({"body": b"<html><script>app()</script></html>"}, "may need JavaScript"),
        ({"body": gzip.compress(bytes(100 << 20), 1), "Content-Encoding": "gzip"}, "larger than 10 MB"),
    ],
)
async def test_what_cannot_be_read_is_explained(net, page, problem):
    net.serve("/", **page)
    with pytest.raises(ToolError, match=problem):
        await fetch_url("http://site.example/")


async def test_it_asks_for_approval_unless_told_not_to():
    assert [(await box.tools())[0].approval for box in (FetchUrl(), FetchUrl(approval=False))] == [True, False]


async def test_a_linked_image_is_downloaded_once_a_run_for_a_backend_that_needs_bytes(net):
    net.serve("/a.png", b"abc", "image/png")
    net.serve("/page", PAGE.encode())
    request = Request(
        messages=(Message.user(url=["http://site.example/a.png", "http://site.example/page"]),), model="m"
    )
    for _ in range(2):
        fetched, notices = await images.for_backend(request, ["image/png"], by_url=False)
    assert fetched.messages[0].parts[0] == Image(data=b"abc", media_type="image/png")
    assert (len(net.requests), [notice.text[-16:] for notice in notices]) == (2, ["It is text/html."])
