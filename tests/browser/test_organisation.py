import pyotp
from playwright.sync_api import expect

from tests.browser.chat_page import PHONE, ChatPage
from tests.model_service import Gate
from tests.site import CATALOG, PASSWORD


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()


def test_someone_is_invited_joins_on_a_phone_and_adds_a_second_step(crew, open_chat, visitor):
    admin = open_chat(crew.person(admin=True), "/admin/accounts/invitation/add/").page
    admin.get_by_label("insiders").check()
    press(admin, "Save")
    press(admin, "Copy")
    expect(admin.get_by_role("button", name="Copied")).to_be_visible()
    (page := visitor(**PHONE)).goto(admin.evaluate("navigator.clipboard.readText()"))
    page.get_by_label("Username").fill(name := f"new{id(page)}")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create my account")
    expect(ChatPage(page).composer).to_be_visible()
    page.goto(f"{crew.url}/?agent=private")
    ChatPage(page).ask("Hi")

    page.goto(f"{crew.url}/settings/account/")
    press(page, "Set it up")
    expect(page.get_by_role("heading", name="Confirm that it is you")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    app = pyotp.TOTP(page.locator(".key").inner_text())
    page.get_by_label("Authenticator code").fill(app.now())
    press(page, "Turn on")
    expect(page.locator(".codes li")).to_have_count(10)

    page.context.clear_cookies()
    page.goto(crew.url)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("Code").fill(app.now())
    press(page, "Sign in")
    expect(ChatPage(page).composer).to_be_visible()


def test_an_admin_sets_up_single_sign_on_and_someone_comes_in_by_it(
    new_site, model, identity_provider, open_chat, visitor
):
    new_site.apply(CATALOG.format(url=model.url))
    admin = open_chat(new_site.start().person(admin=True), "/admin/catalog/signin/add/").page
    client = identity_provider.register(admin.locator(".aside code").inner_text().replace("NAME", "corp"))
    filled = {
        "Name": "corp",
        "Issuer": client["issuer"],
        "Client ID": client["client_id"],
        "Client secret": client["client_secret"],
    }
    for label, value in {**filled, "Admit": "insiders", "Groups": "insiders", "Label": "Corp"}.items():
        admin.get_by_label(f"{label}:", exact=True).fill(value)
    press(admin, "Test")
    expect(admin.locator("output")).to_contain_text(f"It answers as {identity_provider.url}")
    press(admin, "Save")
    expect(admin.get_by_text("was added successfully")).to_be_visible()

    identity_provider.knows("42", preferred_username="cy", groups=["insiders"])
    (page := visitor()).goto(f"{new_site.url}/?agent=private")
    press(page, "Sign in with Corp")
    page.get_by_label("Subject").fill("42")
    press(page, "Authorize")
    ChatPage(page).ask("Hi")
    expect(ChatPage(page).reply).to_contain_text("Private")


def test_the_page_shows_a_place_in_the_queue_until_its_turn_comes(crew, open_chat, model):
    first, second = (open_chat(person, "/?agent=queued") for person in crew.people(2))
    model.will("Busy", gate := Gate())
    first.send("Hi")
    first.shows(["Busy"])
    second.send("Hi")
    expect(second.reply).to_contain_text("You are next in the queue")
    second.page.reload()
    expect(second.reply).to_contain_text("You are next in the queue")
    gate.set()
    second.ends("complete")
    second.shows(["Hello there."])


def test_a_message_past_a_quota_stays_in_the_box_and_admins_see_what_was_used(crew, open_chat):
    chat = open_chat(person := crew.person(admin=True), "/?agent=rationed")
    for _ in range(3):
        chat.ask("Hi")
    chat.send("One too many")
    expect(chat.alert).to_contain_text("The quota of 3 messages a month with Rationed is used up. It resets at")
    expect(chat.composer).to_have_value("One too many")
    (page := chat.page).goto(f"{crew.url}/settings/usage/")
    expect(page.locator(".quota")).to_contain_text("3 used")

    page.goto(f"{crew.url}/admin/")
    press(page, "rationed")
    press(page, person.name)
    expect(page.locator("figcaption strong")).to_contain_text(["3", "54", "$0.0750", "0 of 3"])
    with page.expect_download() as download:
        press(page, "Export calls as CSV")
    assert len(download.value.path().read_text().splitlines()) == 4
