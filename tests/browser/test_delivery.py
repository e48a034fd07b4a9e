"""No word is lost, whatever happens to the page, the network or the server."""

import resource

import pytest
from playwright.sync_api import expect

from tests.model_service import Gate, words
from tests.site import CATALOG, eventually

# Notes each state of the last reply that is not w0 w1 w2 … with nothing missing or repeated.
WATCH_FOR_HOLES = """() => {
  window.holes = [];
  new MutationObserver(() => {
    const text = document.querySelector("article[data-role=assistant] [data-part=text]")?.textContent.trim();
    if (text?.split(/\\s+/).some((word, index) => word !== `w${index}`)) holes.push(text);
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""
DRAFTS = "[localStorage, sessionStorage].flatMap(Object.keys).filter(key => key.startsWith('parley:')).length"


def paced(start, stop):
    return [step for word in words(start, stop) for step in (word, 0.02)]


def test_a_reload_a_detour_and_a_second_tab_all_show_the_words_so_far_and_go_on(chat, model):
    chat.ask("An earlier conversation")
    chat.page.get_by_role("link", name="New chat").first.click()
    model.will(*words(0, 30), gate := Gate(), *paced(30, 60))
    chat.send("Count")
    chat.shows(words(0, 30))

    chat.page.reload()
    chat.shows(words(0, 30))
    chat.page.get_by_role("link", name="An earlier conversation").click()
    chat.shows(["Hello there."])
    chat.page.get_by_role("link", name="Count").click()
    tabs = [chat, chat.another_tab()]
    for tab in tabs:
        tab.shows(words(0, 30))
        expect(tab.button("Stop")).to_be_visible()
    gate.set()
    for tab in tabs:
        tab.ends("complete")
        tab.shows(words(0, 60))
        expect(tab.button("Stop")).to_be_hidden()


def test_a_lost_network_leaves_no_hole_and_a_message_sent_meanwhile_arrives_once(site, open_chat, proxy, model):
    chat = open_chat(site.person(), via=proxy.url)
    chat.page.evaluate(WATCH_FOR_HOLES)
    model.will(*paced(0, 20), lost := Gate(), *paced(20, 60), back := Gate(), *paced(60, 80))
    chat.send("Count")
    chat.shows(words(0, 20))

    proxy.is_down = True
    proxy.cut()
    lost.set()
    expect(chat.page.get_by_text("Offline.")).to_be_visible()
    chat.send("Sent in the dark")
    chat.page.wait_for_timeout(3000)
    proxy.is_down = False
    chat.shows(words(0, 60))
    back.set()

    expect(chat.questions).to_have_text(["Count", "Sent in the dark"])
    expect(chat.replies.locator("[data-part=text]")).to_have_text(["".join(words(0, 80)), "Hello there."])
    expect(chat.page.get_by_text("Offline.")).to_be_hidden()
    assert chat.page.evaluate("holes") == []
    assert len(model.calls) == 2


def test_a_message_whose_answer_is_swallowed_is_sent_again_and_stored_once(site, open_chat, proxy, model):
    chat = open_chat(site.person(), via=proxy.url)
    chat.ask("First")
    proxy.answers.clear()
    chat.send("Second")
    eventually(lambda: len(model.calls) == 2)
    chat.page.wait_for_timeout(500)
    proxy.answers.set()
    expect(chat.questions).to_have_text(["First", "Second"])
    chat.ask("Third")
    assert [call.messages[-1][1] for call in model.calls] == ["First", "Second", "Third"]


def test_a_message_that_is_still_unsent_survives_a_reload(site, open_chat, proxy, model):
    chat = open_chat(site.person(), via=proxy.url)
    proxy.is_down = True
    proxy.cut()
    chat.send("Do not lose me")
    expect(chat.page.get_by_text("Offline.")).to_be_visible()
    chat.page.goto("about:blank")
    proxy.is_down = False
    chat.page.goto(proxy.url)
    expect(chat.questions).to_have_text(["Do not lose me"])
    chat.ends("complete")
    assert "/c/" in chat.page.url
    chat.choose("Delete")
    expect(chat.page.get_by_role("heading", name="What’s on your mind?")).to_be_visible()


def test_every_shown_word_survives_kill_9_marked_interrupted_with_continue(new_site, open_chat, model):
    new_site.apply(CATALOG.format(url=model.url))
    chat = open_chat(new_site.start().person())
    model.will(*paced(0, 2000))
    chat.send("Count")
    expect(chat.text).to_contain_text("w40 ")
    new_site.kill()
    expect(chat.page.get_by_text("Offline.")).to_be_visible()
    shown = chat.text.inner_text().split()

    new_site.start()
    for tab in (chat, chat.another_tab()):
        tab.ends("interrupted")
        assert tab.text.inner_text().split()[: len(shown)] == shown
    chat.button("Continue").click()
    chat.shows(["Hello there."])
    assert model.calls[1].messages[1][1].split()[: len(shown)] == shown


def test_the_chat_works_where_a_proxy_blocks_websockets_and_staff_are_told_why(site, open_chat, proxy, model):
    proxy.blocks_websockets = True
    chat, staff = open_chat(site.person(), via=proxy.url), open_chat(site.person(admin=True), via=proxy.url)
    model.will(*words(0, 5), Gate())
    chat.send("Count")
    chat.shows(words(0, 5))
    chat.button("Stop").click()
    chat.ends("stopped")
    chat.ask("Again")
    expect(chat.page.get_by_role("link", name="Count")).to_be_visible()
    expect(chat.page.get_by_text("The live connection is blocked")).to_be_visible()
    expect(chat.page.get_by_text("Upgrade header")).to_have_count(0)
    expect(staff.page.get_by_text("Upgrade header")).to_be_visible()


def test_a_message_from_a_tab_that_has_not_seen_the_live_reply_waits_for_its_end(site, open_chat, proxy, model):
    chat = open_chat(person := site.person())
    chat.ask("First")
    behind = open_chat(person, chat.page.url.removeprefix(site.url), via=proxy.url)
    behind.page.wait_for_timeout(300)
    proxy.answers.clear()
    model.will("Slowly", gate := Gate())
    chat.send("Second")
    chat.shows(["Slowly"])
    proxy.answers.set()
    behind.send("Third")
    behind.shows(["Slowly"])
    gate.set()
    expect(chat.questions).to_have_text(["First", "Second", "Third"])
    expect(behind.alert).to_have_count(0)


@pytest.mark.parametrize("in_admin", [False, True])
def test_signing_out_in_one_tab_sends_the_other_to_the_sign_in_page_and_clears_drafts(site, open_chat, in_admin):
    chat = open_chat(site.person(admin=True))
    chat.ask("Hi")
    chat.composer.fill("A private draft")
    other = chat.another_tab()
    other.composer.fill("Another, which is parked")
    other.page.goto(f"{site.url}/admin/" if in_admin else site.url)
    assert other.page.evaluate(DRAFTS) == 1
    other.button("Log out" if in_admin else "Sign out").click()
    expect(chat.page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert chat.page.evaluate(DRAFTS) == 0


def test_stop_that_is_pressed_without_a_network_takes_effect_when_it_is_back(site, open_chat, proxy, model):
    chat = open_chat(site.person(), via=proxy.url)
    model.will("So far", Gate())
    chat.send("Hi")
    chat.shows(["So far"])
    proxy.is_down = True
    proxy.cut()
    expect(chat.page.get_by_text("Offline.")).to_be_visible()
    chat.button("Stop").click()
    chat.page.wait_for_timeout(300)
    proxy.is_down = False
    chat.ends("stopped")


def test_a_message_that_meets_a_full_disk_waits_with_a_note_and_arrives_once(new_site, open_chat, model):
    new_site.apply(CATALOG.format(url=model.url))
    (chat := open_chat(new_site.start().person())).ask("Hi")
    resource.prlimit(new_site.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    chat.send("No room for this")
    expect(note := chat.page.get_by_text("cannot use its database")).to_be_visible()
    resource.prlimit(new_site.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    expect(chat.questions).to_contain_text(["Hi", "No room for this"])
    expect(note).to_be_hidden()
    assert len(model.calls) == 2
