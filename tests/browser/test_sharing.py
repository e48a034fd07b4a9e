import json

from playwright.sync_api import expect

from tests.chatapp.pictures.card import card, saved
from tests.chatapp.transfer.exports import chatgpt
from tests.site import CATALOG


def make_link(chat):
    chat.button("Create link").click()
    chat.button("Copy link").click()
    return chat.clipboard()


def test_a_colleague_reads_a_snapshot_until_it_is_updated_or_revoked(site, chat, open_chat, visitor, model):
    model.will("<think>Private musing</think>", "Answer")
    chat.attach({"name": "a.png", "mimeType": "image/png", "buffer": saved(card(), "PNG")})
    chat.ask("Question")
    chat.button("Share").click()
    link = make_link(chat)
    chat.page.keyboard.press("Escape")
    chat.ask("Later")
    reader = open_chat(site.person(), link.removeprefix(site.url)).page
    expect(reader.locator("[data-part=text]")).to_have_text(["Question", "Answer"])
    expect(reader.get_by_role("img", name="a.png")).to_have_js_property("naturalWidth", 240)
    assert "musing" not in reader.content()
    (stranger := visitor()).goto(link)
    expect(stranger.get_by_role("heading", name="Sign in")).to_be_visible()

    chat.button("Share").click()
    chat.button("Update the link").click()
    expect(chat.button("Update the link")).to_have_count(0)
    reader.reload()
    expect(reader.locator("article")).to_have_count(4)
    chat.page.goto(f"{site.url}/settings/links/")
    chat.button("Revoke").click()
    expect(chat.page.get_by_text("You have shared nothing")).to_be_visible()
    assert reader.reload().status == 404


def test_where_an_admin_allows_it_a_stranger_reads_a_long_one_to_its_end(new_site, open_chat, visitor, model, tmp_path):
    new_site.apply(CATALOG.format(url=model.url))
    (file := tmp_path / "long.json").write_text(json.dumps([chatgpt(*map(str, range(70)))]))
    new_site.manage("import_chats", (admin := new_site.start().person(admin=True)).name, file)
    chat = open_chat(admin, "/admin/catalog/sitesettings/")
    chat.page.get_by_label("Allow public links").check()
    chat.button("Save").click()
    expect(chat.page.get_by_text("was changed successfully")).to_be_visible()
    assert "[site]\npublic_links = true" in new_site.manage("dump").stdout
    chat.page.goto(new_site.url)
    chat.page.get_by_role("link", name="Talk").click()
    chat.button("Share").click()
    chat.page.get_by_label("Anyone with the link").check()
    (stranger := visitor()).goto(make_link(chat))
    for count in (60, 70):
        stranger.locator("article").last.scroll_into_view_if_needed()
        expect(stranger.locator("article")).to_have_count(count)
