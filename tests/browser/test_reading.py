import json
import random

from playwright.sync_api import expect

from tests.model_service import Gate
from tests.samples import sample

SEED = """
from agents import Message
user = User.objects.get(pk={user})
for number in range(120):
    conversation = user.conversations.create(title=f"Topic {{number}}", seq=1)
for number in range(100):
    conversation.leaf = Turn.after(conversation.leaf, conversation, Message.user(f"m{{number}}"), "complete")
    conversation.leaf.save()
conversation.save()
"""


def test_every_markdown_sample_shows_rightly_wherever_the_stream_is_cut(chat, model):
    cuts = random.Random(1)
    for case in json.loads(sample("markdown.json").read_text()):
        rest, steps = case["markdown"], []
        while rest:
            cut = cuts.randint(1, 12)
            steps, rest = [*steps, rest[:cut], 0.03], rest[cut:]
        model.will(*steps)
        chat.ask(case["name"])
        shown = chat.text.inner_text()
        assert [text for text in case.get("shows", []) if text not in shown] == [], case["name"]
        for selector in [*case.get("has", []), *case.get("lacks", [])]:
            found = chat.text.evaluate("(part, selector) => !!part.querySelector(selector)", selector)
            assert found == (selector in case.get("has", [])), (case["name"], selector)
    live = [part.inner_html() for part in chat.replies.locator("[data-part=text]").all()]
    fresh = [part.inner_html() for part in chat.another_tab().replies.locator("[data-part=text]").all()]
    assert fresh == live[-len(fresh) :]


def test_an_image_in_a_reply_is_a_link_and_nothing_is_fetched(chat, model):
    fetched = []
    chat.page.on("request", lambda request: fetched.append(request.url))
    model.will("![chart](https://elsewhere.example/?q=secret) <img src='https://elsewhere.example/'>")
    chat.ask("Hi")
    expect(chat.text.get_by_role("link", name="chart")).to_have_attribute("href", "https://elsewhere.example/?q=secret")
    expect(chat.text.locator("img")).to_have_count(0)
    assert [url for url in fetched if "elsewhere" in url] == []


def test_code_is_highlighted_and_copies_exactly(chat, model):
    code = 'def greet():\n\treturn "<hi> & bye"  \n'
    model.will(f"```python\n{code}```\n\nMore", Gate())
    chat.send("Hi")
    keyword = chat.text.get_by_text("def", exact=True)
    expect(keyword).not_to_have_css("color", chat.text.evaluate("part => getComputedStyle(part).color"))
    chat.button("Copy code").click()
    assert chat.clipboard().removesuffix("\n") == code.removesuffix("\n")


def test_thoughts_are_folded_and_stay_open_once_opened(chat, model):
    model.will("Let me ", 0.1, "see.", 0.1, "</think>", 0.1, "Yes", gate := Gate(), ", indeed.")
    chat.send("Hi")
    chat.shows(["Yes"])
    thought = chat.reply.locator("[data-part=thought]")
    expect(thought).to_be_hidden()
    chat.reply.get_by_text("Thoughts").click()
    gate.set()
    chat.ends("complete")
    chat.shows(["Yes, indeed."])
    expect(thought).to_be_visible()
    expect(thought).to_have_text("Let me see.")


def test_the_page_follows_a_reply_until_the_reader_scrolls_up(chat, model):
    scroller = chat.page.locator(".scroller")
    model.will(*[f"Line {n}\n\n" for n in range(60)], gate := Gate(), *[f"Line {n}\n\n" for n in range(60, 120)])
    chat.send("Hi")
    expect(chat.text.get_by_text("Line 59")).to_be_in_viewport()
    scroller.evaluate("element => element.scrollTop = 200")
    gate.set()
    chat.ends("complete")
    assert scroller.evaluate("element => element.scrollTop") == 200
    chat.button("Go to the end").click()
    expect(chat.text.get_by_text("Line 119")).to_be_in_viewport()


def test_a_selection_in_the_growing_paragraph_stays(chat, model):
    model.will("Select these words", gate := Gate(), " and", 0.1, " **more", 0.1, "** of them.", 0.1, "\n\nNext.")
    chat.send("Hi")
    chat.shows(["Select these words"])
    chat.text.locator("p").evaluate("p => getSelection().setBaseAndExtent(p.firstChild, 7, p.firstChild, 12)")
    gate.set()
    chat.ends("complete")
    assert chat.page.evaluate("getSelection().toString()") == "these"


def test_a_long_conversation_opens_at_its_end_and_long_lists_load_on_scroll(site, open_chat):
    site.shell(SEED.format(user=(person := site.person()).id))
    chat = open_chat(person)
    chat.page.get_by_role("link", name="Topic 119").click()
    expect(chat.questions.last).to_be_in_viewport()
    assert chat.questions.count() < 100
    links = chat.page.locator("#conversations .item a")
    for _ in range(100):
        if chat.questions.count() == 100 and links.count() == 120:
            break
        chat.questions.first.scroll_into_view_if_needed()
        links.last.scroll_into_view_if_needed()
        chat.page.wait_for_timeout(100)
    expect(chat.questions).to_have_text([f"m{number}" for number in range(100)])
    expect(links).to_have_text([f"Topic {number}" for number in reversed(range(120))])


def test_a_deleted_conversation_is_gone_from_every_tab_and_unsent_words_are_not(chat):
    chat.ask("Forget me")
    tabs = [chat, other := chat.another_tab()]
    other.composer.fill("Not yet sent")
    chat.choose("Delete")
    for tab in tabs:
        expect(tab.page.get_by_role("heading", name="What’s on your mind?")).to_be_visible()
        expect(tab.page.get_by_text("Forget me", exact=True)).to_have_count(0)
    expect(other.composer).to_have_value("Not yet sent")
    expect(other.alert).to_contain_text("was deleted")


def test_script_and_style_stay_under_100_kb(site, visitor):
    page, sizes = visitor(), []
    page.context.add_cookies([{"name": "sessionid", "value": site.person().session, "url": site.url}])
    page.on("response", lambda sent: "/static/" in sent.url and sizes.append(int(sent.headers["content-length"])))
    page.goto(site.url)
    assert 10_000 < sum(sizes) < 100_000
