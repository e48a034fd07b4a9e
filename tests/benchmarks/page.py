"""How the page feels at size, in Chromium: a long reply, a long paste, and a long conversation on a phone."""

import re
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from tests.benchmarks import corpus
from tests.browser.chat_page import PHONE, ChatPage
from tests.browser.conftest import LAUNCH
from tests.model_service import ModelService
from tests.site import CATALOG, Site

TOKENS_PER_SECOND = 500
WATCH_TASKS = """() => {
    window.long = [];
    new PerformanceObserver((list) => long.push(...list.getEntries().map(({ duration }) => duration)))
        .observe({ type: "longtask" });
}"""
# From each key to the end of the frame that shows it.
WATCH_KEYS = """() => {
    window.waits = [];
    addEventListener("keydown", ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - timeStamp))));
}"""


def code(lines):
    body = (
        f'    {corpus.words(1)} = call({number}, "{corpus.words(2)}")  # {corpus.words(1)}' for number in range(lines)
    )
    return "```python\ndef main():\n" + "\n".join(body) + "\n```"


def table(rows):
    body = (f"| {number} | {corpus.words(1)} | **{corpus.words(2)}** | {corpus.words(3)} |" for number in range(rows))
    return "| N | A | B | C |\n|---|---|---|---|\n" + "\n".join(body)


def tokens(count):
    """Of four characters each: prose, code blocks of 300 lines and tables of 200 rows."""
    text = ""
    while len(text) < count * 4:
        text += "\n\n".join([corpus.reply(), code(300), corpus.reply(), table(200), ""])
    return re.findall(r"(?s).{4}", text)[:count]


def long_reply(chat, model, count):
    wire = []
    chat.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: wire.append(len(frame.encode()))))
    chat.page.reload()
    pieces, step = tokens(count), TOKENS_PER_SECOND // 50
    model.will(*(item for at in range(0, count, step) for item in (*pieces[at : at + step], 0.02)))
    chat.page.evaluate(WATCH_TASKS)
    chat.send("Go")
    # Playwright's own searches of the page would be long tasks.
    chat.page.wait_for_function(
        "() => document.getElementById('announcer').textContent.includes('ended')", polling=500, timeout=0
    )
    long = sorted(round(ms) for ms in chat.page.evaluate("long"))
    chat.ends("complete")
    print(f"{count:,} tokens: {sum(wire):,} bytes, {sum(wire) / count:.1f} a token; tasks over 50 ms: {long}")


def typing(chat, name):
    chat.page.evaluate(WATCH_KEYS)
    chat.composer.focus()
    chat.page.wait_for_timeout(1000)
    chat.page.keyboard.type("the quick brown fox jumps over", delay=150)
    waits = chat.page.evaluate("waits")
    print(f"Typing {name}: median {median(waits):.0f} ms, longest {max(waits):.0f} ms")


def long_paste(chat, model):
    text = "\n".join(f"    {corpus.words(6)}" for _ in range(20_000))
    chat.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    chat.composer.press("Control+v")
    typing(chat, "after pasting 20,000 lines")
    chat.composer.press("Enter")
    chat.ends("complete")
    assert model.calls[-1].messages[0][1].startswith(text)
    chat.page.reload()
    typing(chat, "under that message")


def long_conversation(chat):
    chat.page.goto(chat.page.locator(".item a").first.evaluate("(link) => link.href"))
    while (count := chat.page.locator("article").count()) < 1000:
        chat.page.locator(".scroller").evaluate("(element) => element.scrollTop = 0")
        expect(chat.page.locator("article")).not_to_have_count(count)
    chat.button("Go to the end").click()
    chat.page.context.new_cdp_session(chat.page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    typing(chat, "on a phone four times slower, with 1,000 messages on the page")


def main(*scenarios):
    model = ModelService()
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        site, browser = Site(Path(folder)), playwright.chromium.launch(**LAUNCH)
        site.apply(CATALOG.format(url=model.url))

        def open_chat(person, **options):
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            context.add_cookies(
                [{"name": name, "value": value, "url": site.url} for name, value in person.cookies.items()]
            )
            (page := context.new_page()).goto(site.url)
            return ChatPage(page)

        try:
            person = site.start().person()
            for count in (10_000, 20_000, 40_000) if "reply" in scenarios else ():
                long_reply(open_chat(person), model, count)
            if "typing" in scenarios:
                typing(open_chat(person), "in an empty box")
                long_paste(open_chat(person), model)
                corpus.write(file := site.folder / "export.zip", [1000])
                site.manage("import_chats", (person := site.person()).name, file)
                long_conversation(open_chat(person, **PHONE))
        finally:
            site.kill()
            model.close()


if __name__ == "__main__":
    main(*sys.argv[1:] or ["reply", "typing"])
