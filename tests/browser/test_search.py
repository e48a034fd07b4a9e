import json

from playwright.sync_api import expect

from tests.chatapp.transfer.exports import chatgpt


def find(chat, query):
    chat.page.keyboard.press("Control+k")
    chat.page.keyboard.type(query)
    return chat.page.get_by_role("dialog").get_by_role("link")


def test_search_is_blind_to_accents_finds_chinese_and_opens_an_inactive_branch(site, chat, model):
    model.will("Ünïcödé at 東京タワー")
    chat.ask("Hi")
    chat.button("Regenerate").click()
    chat.shows(["Hello there."])
    chat.ends("complete")
    chat.page.goto(site.url)
    expect(find(chat, "unicode").locator("mark")).to_have_text(["Ünïcödé"])
    expect(find(chat, "東京").locator("mark")).to_have_text(["東京"])
    chat.page.keyboard.press("ArrowDown")
    chat.page.keyboard.press("Enter")
    chat.shows(["Ünïcödé at 東京タワー"])
    expect(chat.reply).to_be_focused()
    expect(chat.page.get_by_label("Versions")).to_have_text("1/2")
    chat.button("Go back").click()
    chat.shows(["Hello there."])


def test_a_match_deep_in_a_long_conversation_is_opened_and_the_gap_fills_from_either_side(site, open_chat, tmp_path):
    texts = [f"m{number}" for number in range(200)]
    (file := tmp_path / "long.json").write_text(
        json.dumps([chatgpt(*texts[:41], "Line\n\n" * 80 + "needle", *texts[42:])])
    )
    site.manage("import_chats", (person := site.person()).name, file)
    chat = open_chat(person)
    for direction in (1, -1):
        find(chat, "needle\n")
        expect(chat.page.locator("article").get_by_text("needle")).to_be_in_viewport()
        assert chat.questions.count() < 70
        if direction < 0:
            chat.button("Go to the end").click()
        while chat.page.locator("#transcript > [data-onwards]").count():
            chat.page.locator(".scroller").evaluate("(element, by) => element.scrollTop += by", 600 * direction)
            chat.page.wait_for_timeout(30)
        shown = chat.questions.locator("[data-part]").all_text_contents()
        assert shown == texts[::2][-len(shown) :]
        chat.page.goto(site.url)


def test_more_results_come_on_request(site, open_chat, tmp_path):
    (file := tmp_path / "many.json").write_text(json.dumps([chatgpt(*["common"] * 30)]))
    site.manage("import_chats", (person := site.person()).name, file)
    expect(links := find(chat := open_chat(person), "common")).to_have_count(20)
    chat.button("More results").click()
    expect(links).to_have_count(30)
