"""What can be done with a reply."""

import csv

from playwright.sync_api import expect

from tests.chatapp.pictures.card import card, saved
from tests.model_service import Gate

TABLE = (
    '| Name | Sum |\n|---|--:|\n| Lee, "Al" | -1.5 |\n| =cmd() | two<br>lines |\n| @a | +1+1 |\n| $x^2$ | $[^1]$ |\n'
)


def test_a_reply_copies_as_the_markdown_that_was_written(chat, model):
    model.will("<think>Hm</think>", text := "# Title\n\n* a\t$x$  \n\n" + TABLE)
    chat.ask("Hi")
    chat.reply.get_by_role("button", name="Copy as Markdown").click()
    assert chat.clipboard() == text


def test_a_table_copies_as_csv_that_a_spreadsheet_reads_as_text(chat, model):
    model.will(TABLE)
    chat.ask("Hi")
    chat.button("Copy as CSV").click()
    rows = list(csv.reader(chat.clipboard().splitlines(keepends=True)))
    assert rows == [
        ["Name", "Sum"],
        ['Lee, "Al"', "-1.5"],
        ["'=cmd()", "two\nlines"],
        ["'@a", "'+1+1"],
        ["$x^2$", "$[^1]$"],
    ]


def test_copying_works_without_the_clipboard_api(chat):
    chat.ask("Hi")
    chat.page.evaluate(
        "window.real = navigator.clipboard; Object.defineProperty(navigator, 'clipboard', {value: null})"
    )
    chat.page.keyboard.press("Control+;")
    expect(chat.page.locator("[data-done]")).to_be_attached()
    assert chat.page.evaluate("real.readText()") == "Hello there."


def test_a_thumb_and_its_comment_are_kept_and_reach_an_admin_without_the_conversation(site, chat, open_chat):
    chat.ask("A private matter")
    chat.button("Bad reply").click()
    chat.page.get_by_label("Comment", exact=True).fill("Too <b>short</b>")
    chat.button("Save comment").click()
    expect(chat.page.get_by_role("dialog")).to_have_count(0)
    chat.page.reload()
    expect(chat.button("Bad reply")).to_have_attribute("aria-pressed", "true")
    admin = open_chat(site.person(admin=True), "/admin/conversations/feedback/").page
    expect(admin.get_by_text("Too <b>short</b>")).to_be_visible()
    assert "private matter" not in admin.content()
    chat.button("Bad reply").click()
    expect(chat.button("Bad reply")).to_have_attribute("aria-pressed", "false")
    admin.reload()
    expect(admin.get_by_text("Too <b>short</b>")).to_have_count(0)


def test_mermaid_is_drawn_once_its_block_closes_and_shown_as_source_where_it_cannot_be(chat, model):
    hostile = '```mermaid\nflowchart LR\nA["<img src=https://elsewhere.example/ onerror=x()>"] --> B\n'
    model.will(hostile, gate := Gate(), "```\n\n```mermaid\nnot a diagram\n```")
    chat.send("Draw")
    expect(chat.text.get_by_text("flowchart LR")).to_be_visible()
    gate.set()
    chat.ends("complete")
    diagram = chat.text.get_by_role("img", name="Diagram")
    assert diagram.evaluate("image => image.decode().then(() => image.width)") > 100
    expect(chat.text.get_by_text("flowchart LR")).to_be_hidden()
    expect(chat.text.get_by_text("not a diagram")).to_be_visible()
    diagram.click()
    expect(chat.page.get_by_role("dialog").get_by_role("img")).to_be_visible()


def test_the_viewer_steps_through_a_conversations_images_by_keyboard(chat):
    data = saved(card(1800, 1200), "PNG")
    chat.attach(*({"name": name, "mimeType": "image/png", "buffer": data} for name in ("one.png", "two.png")))
    chat.ask("Look")
    (link := chat.page.get_by_role("link", name="one.png")).press("Enter")
    viewer = chat.page.get_by_role("dialog", name="Image viewer")
    expect(viewer.get_by_role("img", name="one.png")).to_be_in_viewport(ratio=1)
    chat.page.keyboard.press("ArrowRight")
    chat.button("Full size").click()
    expect(viewer.get_by_role("img", name="two.png")).to_have_js_property("width", 1800)
    with chat.page.expect_download() as download:
        viewer.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "two.png"
    chat.page.keyboard.press("Escape")
    expect(link).to_be_focused()
