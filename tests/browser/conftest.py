import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chat_page import ChatPage
from tests.browser.proxy import Proxy

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The shell renders alike, and spares each profile the pages of the browser's own interface.
LAUNCH = {"executable_path": shutil.which("chromium-headless-shell") or CHROMIUM, "args": [*QUIET, LOOPBACK_ONLY]}

expect.set_options(timeout=20_000)


# Playwright keeps an event loop running, so it has to end before any test outside this package begins.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**LAUNCH)
        yield browser
        browser.close()


@pytest.fixture
def visitor(browser):
    """Opens a page in a fresh profile. Any script error, policy violation or request elsewhere fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(context := browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert [fault for fault in faults if not fault.startswith("data:")] == []


@pytest.fixture
def open_chat(visitor):
    def open_chat(person, path="/?agent=helper", *, via=None, **options):
        page, url = visitor(**options), via or person.site.url
        page.context.add_cookies([{"name": name, "value": value, "url": url} for name, value in person.cookies.items()])
        page.goto(url + path)
        return ChatPage(page)

    return open_chat


@pytest.fixture
def chat(site, open_chat):
    return open_chat(site.person())


@pytest.fixture
def proxy(site):
    proxy = Proxy(site)
    yield proxy
    proxy.close()
