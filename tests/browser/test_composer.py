import time

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import PHONE
from tests.model_service import Gate


def test_what_is_typed_is_what_the_model_gets_and_the_page_shows(chat, model):
    lines = ["  class A:", "    def __init__(self):", "", "        x = '<b>*a*</b> &amp; $1$ \\n 🍁'  "]
    for index, line in enumerate(lines):
        chat.composer.press_sequentially(line)
        chat.composer.press("Shift+Enter" if index < len(lines) - 1 else "Enter")
    chat.ends("complete")
    assert model.calls[0].messages == [("user", "\n".join(lines))]
    for _ in ("live", "reloaded"):
        assert chat.questions.locator("[data-part=text]").inner_text() == "\n".join(lines)
        chat.page.reload()


@pytest.mark.parametrize("event", [{"isComposing": True, "keyCode": 13}, {"isComposing": False, "keyCode": 229}])
def test_the_enter_that_confirms_an_ime_candidate_sends_nothing(chat, model, event):
    chat.composer.fill("にほん")
    chat.composer.dispatch_event("keydown", {"key": "Enter", **event})
    expect(chat.composer).to_have_value("にほん")
    chat.composer.dispatch_event("keydown", {"key": "Enter", "keyCode": 13})
    chat.ends("complete")
    assert len(model.calls) == 1


def test_each_conversation_keeps_its_own_draft(chat):
    chat.ask("Hi")
    chat.composer.fill("For this one")
    chat.page.get_by_role("link", name="New chat").first.click()
    expect(chat.replies).to_have_count(0)
    expect(chat.composer).to_have_value("")
    chat.composer.fill("For a new one")
    chat.page.reload()
    expect(chat.composer).to_have_value("For a new one")
    chat.page.get_by_role("link", name="Hi", exact=True).click()
    expect(chat.composer).to_have_value("For this one")


def test_two_tabs_keep_their_own_drafts_with_their_agents_and_a_closed_tabs_is_taken_over(site, open_chat):
    chat = open_chat(site.person(), "/")
    chat.page.get_by_label("Agent").select_option("Plain")
    chat.composer.fill("In the first tab")
    other = chat.another_tab()
    expect(other.composer).to_be_enabled()
    expect(other.composer).to_have_value("")
    other.ask("From the second")
    chat.page.reload()
    expect(chat.composer).to_have_value("In the first tab")
    expect(chat.page.get_by_label("Agent")).to_have_value("plain")
    # On the way to another origin, a busy browser may end the old page's process before its last handlers have run.
    chat.page.goto(f"{site.url}/healthz")
    other.page.wait_for_function("() => localStorage.length", polling=50)
    chat.page.close()
    other.page.goto(site.url)
    expect(other.composer).to_have_value("In the first tab")


def test_a_double_click_on_send_does_not_stop_the_reply(chat, model):
    model.will("Going", gate := Gate())
    chat.send("Hi")
    chat.shows(["Going"])
    chat.page.mouse.down(click_count=2)
    chat.page.mouse.up(click_count=2)
    chat.page.wait_for_timeout(300)
    gate.set()
    chat.ends("complete")


def test_a_queued_message_that_was_left_behind_long_ago_is_given_back_and_not_sent(site, chat, model):
    model.will("Slowly", gate := Gate())
    chat.send("First")
    chat.shows(["Slowly"])
    chat.send("Queued")
    url, asked = chat.page.url, []
    chat.page.once("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    chat.page.goto(f"{site.url}/healthz")
    gate.set()
    chat.page.clock.set_system_time(time.time() + 3600)
    chat.page.goto(url)
    expect(chat.composer).to_have_value("Queued")
    assert (asked, len(model.calls)) == (["beforeunload"], 1)


def test_a_conversation_whose_agent_is_gone_says_who_will_answer(site, open_chat):
    chat = open_chat(person := site.person(), "/?agent=plain")
    chat.ask("Hi")
    site.shell(f"Conversation.objects.filter(owner={person.id}).update(agent=None)")
    chat.page.reload()
    expect(chat.alert).to_contain_text("no longer available, so Helper will answer")


def test_a_message_written_during_a_reply_waits_and_can_be_taken_back(chat, model):
    model.will("Slowly", gate := Gate())
    chat.send("First")
    chat.shows(["Slowly"])
    chat.send("Secnod")
    chat.another_tab().shows(["Slowly"])
    chat.button("Edit").click()
    expect(chat.composer).to_have_value("Secnod")
    chat.send("Second")
    gate.set()
    expect(chat.questions).to_have_text(["First", "Second"])


def test_a_refused_message_comes_back_to_the_composer(chat):
    chat.page.get_by_label("Agent").evaluate("picker => picker.selectedOptions[0].value = 'private'")
    chat.send("Keep me")
    expect(chat.alert).to_contain_text("no longer available")
    expect(chat.composer).to_have_value("Keep me")


def test_a_message_past_the_limit_is_refused_and_kept(chat, model):
    chat.composer.evaluate("box => { box.hidden = true; box.value = 'é'.repeat(2_000_000) }")
    chat.button("Send").click()
    expect(chat.alert).to_contain_text("limit of 4 MB")
    assert (chat.composer.evaluate("box => box.value.length"), model.calls) == (2_000_000, [])


def test_the_picker_lists_the_agents_one_may_use_and_remembers_the_last(site, open_chat, model):
    chat = open_chat(site.person(), "/?agent=private")
    picker = chat.page.get_by_label("Agent")
    expect(picker.locator("option")).to_have_text(["Helper", "Plain"])
    expect(chat.alert).to_contain_text("no agent named “private”")
    picker.select_option("Plain")
    chat.ask("Hi")
    assert model.calls[0].body["model"] == "small"
    chat.page.goto(site.url)
    expect(picker).to_have_value("plain")


def test_on_a_phone_enter_begins_a_line_and_the_list_is_behind_a_button(site, open_chat, model):
    chat = open_chat(site.person(), **PHONE)
    model.will("| " + "wide column | " * 12, "\n|" + "---|" * 12, "\n\n```\n", "code " * 50, "\n```\n\n", "x" * 200)
    chat.composer.fill("One")
    chat.composer.press("Enter")
    expect(chat.composer).to_have_value("One\n")
    chat.button("Send").tap()
    chat.ends("complete")
    assert chat.page.evaluate("[...document.querySelectorAll('html, .scroller')].every(e => e.scrollWidth <= 390)")
    assert min(button.bounding_box()["height"] for button in chat.page.locator("button:visible").all()) >= 44
    expect(chat.page.get_by_role("link", name="One")).to_be_hidden()
    chat.button("Conversations").tap()
    expect(chat.page.get_by_role("link", name="One")).to_be_visible()


def test_a_paste_of_20_000_lines_leaves_the_box_small_and_is_sent_exactly_in_its_place(chat, model):
    pasted = "".join(f"\t$& line {number}\n" for number in range(20_000))
    chat.page.evaluate("text => navigator.clipboard.writeText(text)", pasted)
    chat.page.keyboard.type("Before ")
    for key in ("Control+v", "Control+z", "Control+Shift+z"):
        chat.page.keyboard.press(key)
    chat.page.keyboard.type(" after")
    expect(chat.composer).to_have_value("Before ⟦Paste 1, lines: 20001⟧ after")
    chat.page.keyboard.press("Enter")
    chat.ends("complete")
    assert model.calls[0].messages == [("user", f"Before {pasted} after")]
    for key in ("Control+v", "ArrowLeft", "Backspace"):
        chat.page.keyboard.press(key)
    expect(chat.composer).to_have_value("")
    for key in ("Control+v", "Control+a", "Control+x", "Control+v"):
        chat.page.keyboard.press(key)
    chat.button("Unfold").click()
    assert chat.composer.input_value() == pasted
