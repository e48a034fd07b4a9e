from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage
from tests.chatapp.pictures.card import card, saved
from tests.local_models import link_models
from tests.mcp_server import TOKEN
from tests.model_service import error
from tests.site import CATALOG, PASSWORD


def begin_setup(site, page):
    page.goto(site.start().setup_link)
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)


def test_the_first_run_with_ones_own_backend_ends_in_a_chat(new_site, visitor, model):
    begin_setup(new_site, page := visitor())
    page.get_by_text("My own backend").click()
    page.get_by_label("Preset").select_option("OpenAI")
    expect(page.get_by_label("Base URL")).to_have_value("https://api.openai.com/v1")
    page.get_by_label("Base URL").fill(model.origin)
    page.get_by_label("API key").fill("sk-mine")
    page.get_by_role("button", name="List the models").click()
    expect(page.get_by_role("alert")).to_contain_text(f"try {model.url}")
    page.get_by_label("Base URL").fill(f"{model.url}/chat/completions ")
    page.get_by_role("button", name="List the models").click()
    page.get_by_role("combobox", name="Model").select_option("small")
    page.get_by_role("button", name="Start chatting").click()

    ChatPage(page).ask("Hi")
    assert (model.calls[-1].body["model"], model.calls[-1].headers["Authorization"]) == ("small", "Bearer sk-mine")
    assert 'connector = "openai-responses"' in new_site.manage("dump").stdout

    page.get_by_role("button", name="Sign out").click()
    page.locator("[name=login]").fill("ada")
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Hi", exact=True)).to_be_visible()


def test_the_first_run_with_the_built_in_model_answers_about_text_and_an_image(new_site, visitor):
    new_site.data.mkdir()
    link_models(new_site.data)
    begin_setup(new_site, page := visitor())
    page.get_by_role("button", name="Start chatting").click()
    expect(page.get_by_text("tiny built-in model")).to_be_visible()
    expect(page.get_by_role("link", name="add a backend")).to_be_visible()

    chat = ChatPage(page)
    chat.send("What is the capital of France? Answer in one short sentence.")
    expect(chat.reply).to_have_attribute("data-status", "complete", timeout=600_000)
    expect(chat.text).to_contain_text("Paris")
    red = card().crop((0, 0, 100, 60))
    chat.attach({"name": "swatch.png", "mimeType": "image/png", "buffer": saved(red, "PNG")})
    chat.send("What colour is this image?")
    expect(chat.replies.nth(1)).to_contain_text("Finished", timeout=600_000)
    expect(chat.reply).to_contain_text("SmolVLM")
    expect(chat.text).to_contain_text("red", ignore_case=True)
    chat.reply.get_by_role("button", name="Details").click(timeout=600_000)
    page.get_by_text("Request to").click()
    expect(page.locator("[data-sent] pre")).to_contain_text("What colour is this image?")


def test_an_admin_adds_a_backend_tests_it_and_builds_an_agent_that_answers_at_once(new_site, open_chat, model):
    page = open_chat(new_site.migrated().start().person(admin=True), "/").page
    page.get_by_role("link", name="Add a backend").click()
    page.get_by_label("Name:").fill("lab")
    expect(address := page.get_by_role("textbox", name="Base URL")).to_be_hidden()
    page.get_by_label("Preset").select_option("Ollama")
    expect(page.get_by_label("Vision model")).to_be_hidden()
    address.fill(model.url)
    model.listing = error(401, "Who are you?")
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_role("alert")).to_contain_text("refused the API key. HTTP 401: Who are you?")
    model.listing = None
    page.get_by_role("button", name="Test").click()
    expect(page.locator("output li")).to_have_text(["large", "small"])
    page.get_by_role("button", name="Save", exact=True).click()

    page.goto(f"{new_site.url}/admin/catalog/agent/add/")
    page.get_by_label("Name:").press_sequentially("Time keeper")
    page.get_by_role("combobox", name="Backend:").select_option("lab")
    page.get_by_role("combobox", name="Model:").fill("large")
    expect(page.locator("#models option")).to_have_count(2)
    page.get_by_label("Instructions").fill("Be brief.\nBe kind.")
    for index, (use, setting, value) in enumerate([("retry", "attempts", "7"), ("redact", "patterns", "E-\\d+\n(a")]):
        page.get_by_text("Add another Middleware").click()
        page.locator(f"[name=middleware-{index}-use]").select_option(use)
        page.locator(f"[name=middleware-{index}-{use}-{setting}]").fill(value)
    page.locator("#middleware-1").get_by_role("button", name="Move up").click()
    assert page.locator("#middleware-1").bounding_box()["y"] < page.locator("#middleware-0").bounding_box()["y"]
    page.get_by_role("button", name="Save and continue").click()
    expect(page.locator("#middleware-1")).to_contain_text("(a, which is no regular expression")
    page.locator("[name=middleware-1-redact-patterns]").fill("E-\\d+\n")
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_label("Pipeline").locator("b")).to_have_text(["history", "redact", "retry", "large"])

    with page.expect_popup() as opened:
        page.get_by_role("link", name="Try it").click()
    ChatPage(opened.value).ask("I am E-12, ann@example.com")
    assert model.calls[-1].messages[0][1].startswith("Be brief.\nBe kind.")
    details = opened.value.get_by_role("complementary", name="Details")
    details.get_by_text("Request to").click()
    expect(details.locator("[data-sent] pre")).to_contain_text("I am [PRIVATE_1], [EMAIL_1]")
    assert "attempts = 7" in new_site.manage("dump").stdout


def test_an_admin_adds_an_mcp_server_lists_its_tools_and_picks_some(shop, open_chat, model):
    page = open_chat(shop.person(admin=True), "/admin/catalog/mcpserver/add/").page
    page.get_by_label("Name:").fill("second")
    page.get_by_label("URL").fill(shop.mcp.url)
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_role("alert")).to_contain_text("refused the token")
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Test").click()
    expect(page.locator("output")).to_contain_text("Pay an amount.")
    page.get_by_role("button", name="Save", exact=True).click()

    page.goto(f"{shop.url}/admin/catalog/agent/")
    page.get_by_role("link", name="Private", exact=True).click()
    page.get_by_text("Add another Tool").click()
    page.locator("[name=tools-0-use]").select_option("mcp")
    page.get_by_role("combobox", name="Server").select_option("second")
    for name in ("charts.draw", "refuse", "pay", "refuse"):
        page.get_by_role("checkbox", name=name).click()
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_label("Pipeline")).to_contain_text("second, charts.draw, pay, asks first")
    page.get_by_role("button", name="List the server’s tools").click()
    expect(page.locator(".tool-picker input:checked")).to_have_count(2)

    page.goto(f"{shop.url}/?agent=private")
    ChatPage(page).ask("Hi")
    assert model.calls[0].tools == ["charts_draw", "pay"]


def test_an_agent_that_an_admin_limits_to_a_group_leaves_everyone_elses_picker(new_site, open_chat, model):
    new_site.apply(CATALOG.format(url=model.url))
    chat = open_chat(new_site.start().person())
    admin = open_chat(new_site.person(admin=True), "/admin/catalog/agent/").page
    for is_limited, agents in [(True, ["Helper"]), (False, ["Helper", "Plain"])]:
        admin.get_by_role("link", name="Plain", exact=True).last.click()
        expect(admin.get_by_label("insiders")).to_be_checked(checked=not is_limited)
        admin.get_by_label("insiders").set_checked(is_limited)
        admin.get_by_role("button", name="Save", exact=True).click()
        expect(admin.get_by_text("was changed successfully")).to_be_visible()
        chat.page.reload()
        expect(chat.page.get_by_label("Agent").locator("option")).to_have_text(agents)


def test_a_form_whose_row_was_deleted_in_another_tab_says_so(new_site, open_chat, model):
    new_site.apply(CATALOG.format(url=model.url))
    page = open_chat(new_site.start().person(admin=True), "/admin/catalog/agent/1/change/").page
    new_site.apply(CATALOG.format(url=model.url).replace("middleware =", "#"))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("deleted since you opened the page")).to_be_visible()
