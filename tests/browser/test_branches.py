from playwright.sync_api import expect

from tests.model_service import Gate


def test_an_edit_is_a_branch_that_every_tab_can_switch_to_and_from(chat, model):
    model.will("Old answer")
    chat.ask("  Old question")
    chat.ask("Follow-up")
    other = chat.another_tab()
    chat.questions.first.get_by_role("button", name="Edit message").click()
    expect(chat.page.get_by_label("Your edit")).to_have_value("  Old question")
    chat.page.get_by_label("Your edit").fill("New question")
    model.will("New answer")
    chat.page.keyboard.press("Enter")
    for tab in (chat, other):
        expect(tab.page.locator("[data-part=text]")).to_have_text(["New question", "New answer"])
        expect(tab.page.get_by_label("Versions")).to_have_text("2/2")
    chat.ends("complete")
    assert model.calls[-1].messages == [("user", "New question")]
    chat.button("Previous version").click()
    expect(chat.button("Next version")).to_be_focused()
    expect(other.questions).to_have_count(2)
    other.ask("Back here")
    assert [text for _, text in model.calls[-1].messages] == [
        "  Old question",
        "Old answer",
        "Follow-up",
        "Hello there.",
        "Back here",
    ]


def test_a_reply_is_written_again_by_the_same_agent_or_another(chat, model):
    chat.ask("Hi")
    model.will("Second")
    chat.button("Regenerate").click()
    chat.shows(["Second"])
    chat.ends("complete")
    model.will("Third")
    chat.button("Answer again with…").click()
    chat.button("Plain").click()
    chat.shows(["Third"])
    chat.ends("complete")
    assert [(call.model, call.messages) for call in model.calls[1:]] == [
        (name, [("user", "Hi")]) for name in ("large", "small")
    ]
    chat.button("Previous version").click()
    chat.shows(["Second"])
    expect(chat.page.get_by_label("Agent")).to_have_value("helper")
    chat.page.reload()
    expect(chat.reply.get_by_role("heading")).to_have_text("Helper")
    expect(chat.page.get_by_label("Versions")).to_have_text("2/3")


def test_the_agent_changes_in_mid_conversation(chat, model):
    chat.ask("Hi")
    chat.page.get_by_label("Agent", exact=True).select_option("plain")
    chat.ask("And you?")
    expect(chat.replies.get_by_role("heading")).to_have_text(["Helper", "Plain"])
    assert (model.calls[1].model, "Hello there." in str(model.calls[1].messages)) == ("small", True)


def test_versions_wait_for_a_live_reply_and_an_edit_stops_it(chat, model):
    chat.ask("Hi")
    model.will("Slow", Gate())
    chat.send("More")
    chat.shows(["Slow"])
    chat.replies.first.get_by_role("button", name="Regenerate").click()
    expect(chat.alert).to_contain_text("Wait for the reply")
    chat.composer.press("ArrowUp")
    chat.page.keyboard.type(", please")
    for key in ("Escape", "Enter"):
        chat.page.keyboard.press(key)
    chat.shows(["Hello there."])
    assert model.calls[-1].messages[-1] == ("user", "More, please")
    expect(chat.alert).to_have_count(0)


def test_an_edit_that_is_being_typed_is_never_lost(chat):
    chat.ask("Hi")
    chat.composer.press("ArrowUp")
    chat.page.keyboard.type(" again")
    other = chat.another_tab()
    other.button("Regenerate").click()
    expect(chat.page.get_by_label("Versions")).to_have_text("2/2")
    other.ends("complete")
    other.button("Previous version").click()
    expect(chat.page.get_by_label("Versions")).to_have_text("1/2")
    expect(chat.page.get_by_label("Your edit")).to_have_value("Hi again")
    other.composer.press("ArrowUp")
    other.page.keyboard.press("Enter")
    expect(chat.composer).to_have_value("Hi again")
    chat.button("Edit message").click()
    chat.page.keyboard.type(" there")
    chat.page.reload()
    expect(chat.composer).to_have_value("Hi there\n\nHi again")
