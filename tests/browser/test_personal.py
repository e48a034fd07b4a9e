"""What people and admins set up for a conversation."""

from playwright.sync_api import expect

from tests.chatapp.pictures.card import card, saved
from tests.site import CATALOG, PASSWORD, eventually


def test_personal_instructions_reach_the_model_of_their_owner_alone(site, chat, open_chat, model):
    settings = chat.another_tab()
    settings.page.get_by_role("link", name="Settings").click()
    settings.page.get_by_role("textbox").fill("Answer in French.")
    settings.button("Save").click()
    expect(settings.page.get_by_text("Saved.")).to_be_visible()
    chat.ask("Hi")
    open_chat(site.person()).ask("Hi")
    assert ["Answer in French." in str(call.messages) for call in model.calls] == [True, False]


def test_a_saved_prompt_is_behind_a_slash_and_other_slashes_are_sent_as_typed(site, chat, model):
    chat.page.keyboard.type("/")
    chat.page.get_by_role("option", name="Manage saved prompts").click()
    for name, text in [("proof", "Proofread:\n  "), ("summary", "Sum up")]:
        chat.page.get_by_label("Name").fill(name)
        chat.page.get_by_label("Text").fill(text)
        chat.button("Save").click()
        expect(chat.page.get_by_role("link", name=f"/{name}")).to_be_visible()
    chat.page.get_by_role("link", name="Back to the chat").click()
    chat.composer.fill("/r")
    expect(chat.page.get_by_role("listbox").get_by_role("option")).to_have_text(
        ["/proof Proofread:", "/summary Sum up"]
    )
    chat.page.keyboard.press("Enter")
    expect(chat.composer).to_have_value("Proofread:\n  ")
    chat.composer.fill("/usr")
    chat.page.keyboard.press("Enter")
    chat.ends("complete")
    assert model.calls[0].messages == [("user", "/usr")]


def test_an_admin_gives_an_agent_a_face_starters_and_titles(new_site, open_chat, model):
    new_site.apply(CATALOG.format(url=model.url).replace("vision = true", 'providers = ["title"]'))
    chat = open_chat(new_site.start().person(admin=True), "/admin/catalog/agent/")
    chat.page.get_by_role("link", name="Helper").click()
    chat.page.get_by_label("Description").fill("Knows <b>beans</b>.")
    chat.page.get_by_label("Starter prompts").fill("When to sow?\n\nWhen to pick?")
    chat.page.get_by_label("Picture").set_input_files(
        {"name": "face.png", "mimeType": "image/png", "buffer": saved(card(), "PNG")}
    )
    chat.button("Save").click()
    expect(chat.page.get_by_text("was changed successfully")).to_be_visible()
    new_site.apply(dumped := new_site.manage("dump").stdout)
    assert ("data:image/png" in dumped, new_site.manage("dump").stdout) == (True, dumped)

    chat.page.goto(f"{new_site.url}/?agent=plain")
    expect(chat.page.get_by_text("Knows <b>beans</b>.")).to_be_hidden()
    chat.page.get_by_label("Agent", exact=True).select_option("helper")
    expect(chat.page.get_by_text("Knows <b>beans</b>.")).to_be_visible()
    expect(chat.page.locator(".welcome img")).to_have_js_property("naturalWidth", 128)
    model.will("In May.")
    model.will("Picking beans")
    chat.button("When to pick?").click()
    expect(chat.page).to_have_title("Picking beans · Parley")
    expect(chat.page.get_by_role("link", name="Picking beans")).to_be_visible()
    chat.ends("complete")
    chat.button("Regenerate").click()
    chat.shows(["Hello there."])
    chat.ends("complete")
    assert (len(model.calls), model.calls[0].messages) == (3, [("user", "When to pick?")])


def test_deleting_ones_account_leaves_nothing_on_the_server_or_in_the_browser(site, chat):
    chat.attach({"name": "a.png", "mimeType": "image/png", "buffer": saved(card(), "PNG")})
    chat.ask("Farewellword")
    image = chat.questions.get_by_role("img").get_attribute("src").split("/")[-2]
    chat.composer.fill("A draft")
    chat.page.goto(f"{site.url}/settings/account/")
    chat.page.get_by_label("Password").fill(PASSWORD)
    chat.button("Delete my account").click()
    expect(chat.page.get_by_role("heading")).to_have_text("Your account is deleted")
    eventually(lambda: chat.page.evaluate("localStorage.length") == 0)
    eventually(lambda: not site.files_holding(b"arewellword"))
    assert list(site.data.rglob(f"{image}*")) == []
