import json

from playwright.sync_api import expect

from tests.browser.chat_page import PHONE
from tests.chatapp.transfer.exports import chatgpt
from tests.site import eventually

SEED = """
from datetime import timedelta
from django.utils import timezone
from agents import Message
for days, title in [(0, "Now"), (1, "Lately"), (3, "Earlier"), (20, "Long ago")]:
    active_at = timezone.now() - timedelta(days=days)
    conversation = Conversation.objects.create(owner_id={user}, title=title, seq=1, active_at=active_at)
    conversation.leaf = Turn.after(None, conversation, Message.user(title), "complete")
    conversation.leaf.save()
    conversation.save()
Conversation.objects.create(owner_id={user}, title="New Year", active_at="2020-12-31T23:00Z")
"""


def listed(chat, name="recent"):
    return chat.page.locator(f"[data-list='{name}'] :is(h2, a)")


def folder(chat, name):
    return chat.page.locator(".folder", has=chat.page.locator("summary", has_text=name))


def test_conversations_are_grouped_by_the_readers_dates_and_move_up_in_every_tab(site, open_chat):
    site.shell(SEED.format(user=(person := site.person()).id))
    chat = open_chat(person, timezone_id="Asia/Tokyo")
    older = [
        "Yesterday",
        "Lately",
        "Previous 7 days",
        "Earlier",
        "Previous 30 days",
        "Long ago",
        "January 2021",
        "New Year",
    ]
    expect(listed(chat)).to_have_text(["Today", "Now", *older])
    other = chat.another_tab()
    chat.ask("Fresh")
    chat.page.get_by_role("link", name="Lately").click()
    chat.ask("More")
    for tab in (chat, other):
        expect(listed(tab)).to_have_text(["Today", "Lately", "Fresh", "Now", *older[2:]])


def test_renaming_pinning_and_archiving_show_in_every_tab(chat):
    chat.ask("First words")
    other = chat.another_tab()
    chat.choose("Rename", "First words")
    chat.page.keyboard.type("<b>Plans</b>\n")
    expect(other.page).to_have_title("<b>Plans</b> · Parley")
    chat.choose("Pin")
    expect(listed(other, "pinned")).to_have_text(["<b>Plans</b>"])
    other.choose("Archive")
    expect(chat.page.get_by_role("link", name="Plans")).to_have_count(0)
    chat.page.get_by_text("Archived", exact=True).click()
    expect(listed(chat, "archived")).to_have_text(["<b>Plans</b>"])
    other.ask("A message brings it back")
    expect(listed(chat)).to_have_text(["Today", "<b>Plans</b>"])


def test_a_folder_is_made_filled_renamed_and_deleted_without_its_conversations(chat):
    chat.ask("Recipe")
    other = chat.another_tab()
    chat.button("New folder").click()
    chat.page.keyboard.type("Food\n")
    expect(folder(other, "Food")).to_be_visible()
    other.choose("Move to folder")
    other.button("Food").click()
    expect(listed(chat)).to_have_count(0)
    folder(chat, "Food").locator("summary").click()
    chat.page.reload()
    expect(folder(chat, "Food").get_by_role("link")).to_have_text(["Recipe"])
    chat.button("Folder options").click()
    chat.button("Rename folder").click()
    chat.page.keyboard.type("Meals\n")
    expect(folder(chat, "Meals").get_by_role("link")).to_have_text(["Recipe"])
    folder(other, "Meals").get_by_role("button").click()
    other.button("Delete folder").click()
    other.button("Delete folder").click()
    expect(listed(chat)).to_have_text(["Today", "Recipe"])


def test_a_deletion_is_undone_from_the_list_and_from_the_conversation_itself(site, open_chat):
    chat = open_chat(site.person(), **PHONE)
    chat.ask("Keep me")
    address = chat.page.url
    chat.choose("Delete")
    expect(chat.questions).to_have_count(0)
    expect(chat.alert).to_have_count(0)
    chat.button("Undo").click()
    expect(chat.page).to_have_url(address)
    chat.page.goto(site.url + "/?agent=plain")
    chat.button("Conversations").click()
    chat.page.touchscreen.tap(370, 28)  # Beside the sidebar, over New chat.
    expect(chat.page.locator("#sidebar")).to_be_hidden()
    assert "plain" in chat.page.url
    chat.button("Conversations").click()
    chat.choose("Delete", "Keep me")
    chat.button("Undo").click()
    expect(listed(chat)).to_have_text(["Today", "Keep me"])


def test_far_down_the_list_it_keeps_its_place_and_each_deletion_can_be_undone(site, open_chat, tmp_path):
    chats = [chatgpt("Hi", id=str(n), title=f"Chat {n}", update_time=1.6e9 - n) for n in range(130)]
    (file := tmp_path / "many.json").write_text(json.dumps(chats))
    site.manage("import_chats", (person := site.person()).name, file)
    chat = open_chat(person)
    while not (link := chat.page.get_by_role("link", name="Chat 110")).count():
        chat.page.locator("#conversations").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    link.click()
    expect(chat.questions).to_have_count(1)
    expect(link).to_be_in_viewport()
    chat.choose("Move to folder", "Chat 109")
    chat.page.keyboard.type("New\n")
    expect(folder(chat, "New")).to_be_attached()
    expect(link).to_be_in_viewport()
    for title in ("Chat 111", "Chat 112"):
        chat.choose("Delete", title)
    chat.page.locator("#offers p", has_text="Chat 111").get_by_role("button", name="Undo").click()
    expect(chat.page.get_by_role("link", name="Chat 111")).to_be_focused()


def test_a_tab_that_was_offline_or_has_no_socket_catches_up(site, open_chat, proxy):
    proxy.blocks_websockets = True
    away, here = open_chat(person := site.person(), via=proxy.url), open_chat(person)
    here.ask("Meanwhile")
    expect(listed(away)).to_have_text(["Today", "Meanwhile"])
    away.choose("Pin", "Meanwhile")
    expect(listed(away, "pinned")).to_have_text(["Meanwhile"])


def test_a_temporary_conversation_survives_a_reload_is_listed_nowhere_and_expires(site, chat):
    other = chat.another_tab()
    chat.button("Temporary chat").click()
    chat.composer.fill("A draft")
    chat.page.goto(site.url)
    expect(chat.composer).to_have_value("A draft")
    assert chat.page.evaluate("localStorage.length") == 0
    chat.ask("Ephemeralword")
    chat.page.reload()
    expect(chat.page.get_by_text("erased 24 hours after")).to_be_visible()
    expect(chat.button("Share")).to_be_hidden()
    other.button("Search").click()
    other.page.keyboard.type("ephemeralword")
    expect(other.page.get_by_text("Nothing found")).to_be_visible()
    for tab in (chat, other):
        expect(listed(tab)).to_have_count(0)
    site.let_expire(chat.page.url.split("/")[-2])
    expect(chat.alert).to_have_text("That conversation was deleted.")
    eventually(lambda: not site.files_holding(b"phemeralword"))
