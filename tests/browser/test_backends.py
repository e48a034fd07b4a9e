import base64

from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage
from tests.chatapp.pictures.card import card, saved
from tests.site import PASSWORD


def sign_in(page, site):
    page.goto(f"{site.url}/accounts/login/")
    page.locator("[name=login]").fill(site.person(admin=True).name)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"{site.url}/")


def test_an_admin_adds_a_remote_agent_and_a_chat_moves_to_it_with_a_drawn_image(new_site, visitor, model, a2a):
    backend = f'[backends.gpt]\nconnector = "openai-responses"\nbase_url = "{model.url}"\ndraws = true\n'
    new_site.apply(backend + '[agents.painter]\nbackend = "gpt"\nmodel = "large"\nvision = true')
    sign_in(page := visitor(), new_site.start())
    page.goto(f"{new_site.url}/admin/catalog/backend/add/")
    page.get_by_label("Preset").select_option("A2A agent")
    page.locator("[name=a2a-base_url]").fill(a2a.url)
    page.get_by_role("button", name="Test").click()
    expect(page.locator("output")).to_contain_text("Its card says: Counter.")
    page.get_by_role("button", name="Save", exact=True).click()
    page.goto(f"{new_site.url}/admin/catalog/agent/add/")
    page.locator("[name=name]").press_sequentially("Counter")
    page.locator("[name=backend]").select_option("a2a-agent")
    expect(page.locator("[name=model]")).to_be_hidden()
    page.locator("[name=vision]").check()
    page.get_by_role("button", name="Save", exact=True).click()

    page.goto(f"{new_site.url}/?agent=painter")
    drawn = {"image_url": {"url": "data:image/png;base64," + base64.b64encode(saved(card(), "PNG")).decode()}}
    model.will({"reasoning": "A card."}, "Here.", {"images": [drawn]})
    (chat := ChatPage(page)).ask("Draw")
    parts = chat.reply.locator("[data-part]")
    assert [part.get_attribute("data-part") for part in parts.all()] == ["thought", "text", "image"]
    expect(parts.last.locator("img")).to_be_visible()
    page.get_by_role("combobox").select_option("counter")
    chat.ask("And you?")
    chat.shows(["Heard 1."])
    assert [part.media_type for part in a2a.messages[0].parts] == ["", "image/png", ""]
