from playwright.sync_api import expect

from tests.browser.chat_page import PHONE
from tests.model_service import Gate, calling
from tests.site import CATALOG, CREW


def names(chat):
    return chat.replies.locator("> h2")


def test_each_speaks_under_its_name_and_a_queued_message_waits_for_the_whole_round(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=panel")
    model.will("First ", first := Gate(), "words")
    model.will("Second ", second := Gate(), "words")
    chat.send("Hi")
    chat.shows(["First"])
    chat.send("Queued")
    first.set()
    chat.shows(["Second"])
    (other := chat.another_tab()).shows(["Second"])
    assert len(model.calls) == 2
    second.set()
    for page in (chat, other):
        expect(names(page)).to_have_text(["Helper", "Critic"] * 2)
        expect(page.replies.nth(1)).to_contain_text("Second words")
        page.ends("complete")
    assert model.calls[1].messages[-1] == ("user", "[user]\n\nHi\n\n[helper]\n\nFirst words")


def test_stop_ends_the_whole_round(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=panel")
    model.will("Going", Gate())
    chat.send("Hi")
    chat.shows(["Going"])
    chat.button("Stop").click()
    chat.ends("stopped")
    chat.page.reload()
    expect(names(chat)).to_have_text(["Helper"])
    assert len(model.calls) == 1
    chat.button("Continue").click()
    expect(chat.questions.last).to_contain_text("@helper Continue")
    chat.ends("complete")
    expect(names(chat)).to_have_text(["Helper"] * 2)


def test_stop_while_the_next_speaker_is_chosen_leaves_the_reply_finished(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=debate")
    model.will("helper", model="small")
    model.will(Gate(), model="small")
    chat.send("Hi")
    expect(chat.reply).to_contain_text("Choosing who speaks next")
    chat.button("Stop").click()
    chat.ends("complete")
    expect(names(chat)).to_have_text(["Helper"])


def test_a_moderator_picks_a_speaker_who_needs_approval_and_details_show_the_choice(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=debate")
    model.will(gate := Gate(), "critic", model="small")
    for answer in ("helper", "nobody"):
        model.will(answer, model="small")
    model.will(calling("calculator", {"expression": "1+1"}), model="sharp")
    chat.send("Hi")
    expect(chat.reply).to_contain_text("Choosing who speaks")
    gate.set()
    chat.button("Allow").click()
    expect(names(chat)).to_have_text(["Critic", "Helper"])
    chat.ends("complete")
    chat.button("Details").first.click()
    expect(chat.page.locator("#details").get_by_text("choice of speaker")).to_have_count(2)


def test_columns_stream_side_by_side_and_the_conversation_goes_on_from_the_chosen_one(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=duel")
    model.will("Left", model="large")
    model.will("Right ", gate := Gate(), "side", model="sharp")
    chat.send("Hi")
    texts = chat.replies.locator("[data-part=text]")
    expect(texts).to_have_text(["Left", "Right"])
    expect(chat.replies.first).to_have_attribute("data-status", "complete")
    chat.page.reload()
    expect(chat.button("Stop")).to_be_visible()
    gate.set()
    expect(texts).to_have_text(["Left", "Right side"])
    left, right = (reply.bounding_box() for reply in chat.replies.all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    chat.button("Continue from this").click()
    expect(chat.page.locator("[data-chosen]")).to_contain_text("Right side")
    chat.send("More")
    expect(texts).to_have_text(["Right side", "Hello there.", "Hello there."])
    assert not [call for call in model.calls[2:] if "Left" in str(call.body) or "Right side" not in str(call.body)]


def test_stop_ends_every_column_and_a_phone_scrolls_only_the_columns(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=duel", **PHONE)
    for _ in range(2):
        model.will("Going", Gate())
    chat.send("Hi")
    expect(chat.replies.locator("[data-part=text]")).to_have_text(["Going"] * 2)
    chat.button("Stop").click()
    expect(chat.page.locator("[data-status=stopped]")).to_have_count(2)
    assert all(call.hung_up.wait(20) for call in model.calls)
    assert chat.page.locator(".scroller").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_call_in_one_column_cannot_be_allowed_behind_the_back_of_stop(crew, open_chat, model):
    chat = open_chat(crew.person(), "/?agent=duel")
    model.will("Going", Gate(), model="large")
    model.will(calling("calculator", {"expression": "1+1"}), model="sharp")
    chat.send("Hi")
    expect(chat.replies.last).to_have_attribute("data-status", "waiting")
    chat.button("Allow").click()
    expect(chat.alert).to_contain_text("Wait for the reply to end")
    expect(chat.replies.first).to_contain_text("Going")
    chat.button("Stop").click()
    expect(chat.replies.first).to_have_attribute("data-status", "stopped")
    chat.button("Deny").click()
    chat.ends("complete")
    expect(chat.reply).to_contain_text("Denied")


def test_a_mention_is_completed_and_lasts_one_turn(crew, open_chat):
    chat = open_chat(crew.person())
    chat.composer.press_sequentially("So, @p")
    expect(chat.page.get_by_role("listbox").get_by_role("option")).to_have_text(
        ["@plain Plain", "@panel Panel · A team that answers in turn: Helper, Critic."]
    )
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        chat.composer.press(key)
    expect(chat.composer).to_have_value("So, @plain ")
    chat.composer.press("Enter")
    chat.ends("complete")
    chat.page.reload()
    chat.ask("Thanks")
    expect(names(chat)).to_have_text(["Plain", "Helper"])


def test_a_round_that_is_killed_keeps_every_speakers_words(new_site, open_chat, model):
    new_site.apply(CATALOG.format(url=model.url) + CREW)
    chat = open_chat(new_site.start().person(), "/?agent=panel")
    model.will("Half", Gate(), model="sharp")
    chat.send("Hi")
    chat.shows(["Half"])
    new_site.kill()
    new_site.start()
    chat.ends("interrupted")
    expect(chat.replies.locator("[data-part=text]")).to_have_text(["Hello there.", "Half"])


def test_an_admin_composes_a_team_and_tries_it(crew, open_chat):
    page = open_chat(crew.person(admin=True), "/admin/catalog/team/add/").page
    page.get_by_label("Name:").press_sequentially("Two heads")
    page.get_by_label("Mode:").select_option("round-robin")
    for at, name in enumerate(("Helper", "Critic")):
        page.locator(f"[name=members-{at}-agent]").select_option(name)
    page.get_by_role("button", name="Move down").first.click()
    page.get_by_role("button", name="Save and continue editing").click()
    chat = open_chat(crew.person(), page.get_by_role("link", name="Try it").get_attribute("href"))
    chat.send("Hi")
    expect(names(chat)).to_have_text(["Critic", "Helper"])
    chat.ends("complete")
