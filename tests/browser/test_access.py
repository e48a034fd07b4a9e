"""The page for everyone: by keyboard, by screen reader, right to left, and installed."""

import json

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.browser.chat_page import PHONE
from tests.browser.conftest import CHROMIUM, LAUNCH
from tests.chatapp.pictures.card import card, saved
from tests.documents import filler, upload
from tests.model_service import Gate, calling, error, words
from tests.samples import sample
from tests.site import PASSWORD

RICH = """<think>Hm</think># Title\n\n#### Deep\n\n- [x] done\n- [ ] open\n\n| | B |\n|---|---|\n| 1 | 2 |\n\n$$x^2$$ [link](https://example.com)

> quote\n\n```python\n# note\ndef f(x: int): return "s" + 1\n```\n\n```mermaid\ngraph TD\nA-->B\n```"""
# Preloading serves only axe's rules for media and orientation, and injects styles that our policy forbids.
# Describing each element that passes, and sending that out of the browser, would take longer than checking it.
VIOLATIONS = """async (options) => {
    const fading = () => document.getAnimations().filter((animation) => animation instanceof CSSTransition);
    for (let left; (left = fading()).length; ) left.forEach((transition) => transition.finish());
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"], ...options });
    return violations.flatMap(({ id, nodes }) => nodes.slice(0, 3).map(({ html }) => [id, html]));
}"""
# The dark scheme changes nothing but colours.
SCHEMES = {"dark": {"runOnly": ["color-contrast", "link-in-text-block"]}, "light": {}}
SCREENS = pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])


@pytest.fixture
def audit():
    """Runs all of axe's rules, and fails at the end with what it has found on every page."""
    found = {}

    def audit(page):
        page.wait_for_load_state()
        page.mouse.move(0, 0)
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        for scheme in SCHEMES if page.viewport_size != PHONE["viewport"] else ["light"]:
            page.emulate_media(color_scheme=scheme)
            for rule, html in page.evaluate(VIOLATIONS, SCHEMES[scheme]):
                found.setdefault((scheme, rule, html[:120]), page.url)

    yield audit
    assert found == {}


@SCREENS
def test_axe_finds_nothing_in_the_chat(shop, open_chat, model, audit, options):
    chat = open_chat(shop.person(admin=True), "/?agent=shopper", **options)
    page = chat.page
    audit(page)
    model.will(calling("calculator", {"expression": "1+1"}))
    model.will(RICH)
    chat.attach({"name": "a.png", "mimeType": "image/png", "buffer": saved(card(), "PNG")})
    chat.ask("Long\n" * 60)
    model.will(error(400, "No"))
    chat.ask("Fail", "failed")
    model.will(calling("pay", {"amount": 5}))
    chat.button("Retry").click()
    chat.ends("waiting")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    chat.button("Edit message").last.click()
    chat.composer.fill("/")
    expect(page.get_by_role("listbox")).to_be_visible()
    audit(page)
    for steps, shown in [
        (["Conversation options"], "Rename"),
        (["Conversation options", "Rename"], "Save"),
        (["Conversation options", "Move to folder"], "Move"),
        (["Share", "Create link"], "Revoke"),
        (["Good reply", "Add a comment"], "Save comment"),
        (["Diagram"], "Full size"),
        (["Details"], "Close"),
    ]:
        for name in steps:
            chat.button(name).first.click()
        expect(chat.button(shown).last).to_be_visible()
        audit(page)
        page.keyboard.press("Escape")
    page.keyboard.press("Control+/")
    audit(page)
    page.keyboard.press("Control+k")
    page.keyboard.type("title")
    expect(page.locator("mark")).to_be_visible()
    audit(page)
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+Shift+S")
    audit(page)
    page.goto(f"{shop.url}/settings/links/")
    audit(page)
    page.get_by_role("link", name="Long").click()
    audit(page)


@SCREENS
def test_axe_finds_nothing_on_the_other_pages(site, open_chat, visitor, audit, options):
    site.manage("import_chats", (person := site.person()).name, sample("exports/claude.json"))
    person.request("POST", "/settings/prompts/", data={"name": "p", "text": "Prompt"})
    page = open_chat(person, **options).page
    own = [f"/settings/{name}" for name in ("", "prompts/", "data/", "account/")]
    for path in [*own, "/accounts/password/change/", "/accounts/logout/", "/absent/", "/setup/used/"]:
        page.goto(site.url + path)
        audit(page)
    (page := visitor(**options)).goto(site.url)
    audit(page)


def test_axe_finds_nothing_in_the_first_run_or_in_admin(new_site, shop, open_chat, visitor, audit):
    (page := visitor()).goto(new_site.migrated().start().setup_link)
    page.get_by_label("My own backend").check()
    audit(page)
    page = open_chat(admin := shop.person(admin=True), "/admin/").page
    audit(page)
    lists = [
        "catalog/agent",
        "catalog/backend",
        "catalog/mcpserver",
        "auth/user",
        "auth/group",
        "conversations/feedback",
    ]
    forms = [
        "catalog/agent/4/change",
        "catalog/backend/1/change",
        "catalog/mcpserver/add",
        "catalog/sitesettings",
        "auth/group/add",
    ]
    for path in [*lists, *forms, "catalog", f"auth/user/{admin.id}/change", f"auth/user/{admin.id}/delete"]:
        assert page.goto(f"{shop.url}/admin/{path}/").ok
        audit(page)


@SCREENS
def test_axe_finds_nothing_with_teams_documents_and_memories(crew, open_chat, model, audit, options):
    chat = open_chat(admin := crew.person(admin=True), "/?agent=duel", **options)
    model.will("It says so [1].")
    chat.attach(upload("long.md", filler(400).encode()))
    chat.send("What of paragraph 7?")
    chat.button("Source 1").click()
    chat.attach(upload("a.txt", b"Text"))
    expect(chat.page.locator("#previews li:not(:has(progress))")).to_have_count(1)
    chat.composer.press_sequentially("@")
    expect(chat.button("Continue from this")).to_be_visible()
    audit(chat.page)
    admin.request("POST", "/settings/memories/", data={"text": "Has a cat"})
    pages = ["catalog/team", "catalog/team/add", "catalog/collection/1/change", "knowledge/document"]
    for path in ["settings/memories", *(f"admin/{page}" for page in pages if options != PHONE)]:
        assert chat.page.goto(f"{crew.url}/{path}/").ok
        audit(chat.page)


@SCREENS
def test_axe_finds_nothing_in_usage_keys_and_the_ways_in(crew, open_chat, audit, options):
    chat = open_chat(admin := crew.person(admin=True), "/?agent=rationed", **options)
    chat.ask("Hi")
    admin.request("POST", "/accounts/confirm/", data={"password": PASSWORD})
    pages = ["settings/usage", "accounts/password/forgotten", "accounts/confirm", "accounts/two-step/on", "admin"]
    for_admins = ["audit/event", "catalog/price", "catalog/quota/add", "catalog/signin/add", "accounts/invitation/add"]
    for path in [*pages, *(f"admin/{page}" for page in for_admins if options != PHONE), "settings/keys"]:
        assert chat.page.goto(f"{crew.url}/{path}/").ok
        audit(chat.page)
    chat.page.get_by_label("Name").fill("Laptop")
    chat.button("Make a key").click()
    expect(chat.button("Copy")).to_be_visible()
    audit(chat.page)


def test_a_screen_reader_hears_once_that_a_reply_began_and_once_that_it_ended(chat, model):
    chat.page.evaluate(
        """() => {
            window.heard = [];
            const regions = "[aria-live], [role=status], [role=alert], [role=log]";
            const said = ({ target }) => (target.closest ? target : target.parentElement)?.closest(regions)?.innerText;
            new MutationObserver((changes) => heard.push(...changes.map(said).filter(Boolean)))
                .observe(document.body, { subtree: true, childList: true, characterData: true });
        }"""
    )
    model.will(*(step for word in words(0, 10) for step in (word, 0.06)))
    chat.ask("Hi")
    assert chat.page.evaluate("heard") == ["The reply has begun.", "The reply has ended."]


def test_a_days_work_by_keyboard_alone(chat, model):
    page, press = chat.page, chat.page.keyboard.press

    def reach(name, key="Tab"):
        for _ in range(60):
            if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText") == name:
                return press("Enter")
            press(key)
        pytest.fail(f"{name} cannot be reached.")

    model.will("Slow", Gate())
    page.keyboard.type("Hi\n")
    chat.shows(["Slow"])
    press("Control+.")
    chat.ends("stopped")
    reach("Regenerate", "Shift+Tab")
    chat.shows(["Hello there."])
    chat.ends("complete")
    reach("Previous version", "Shift+Tab")
    chat.shows(["Slow"])
    press("Control+Shift+S")
    reach("Options")
    expect(chat.button("Rename")).to_be_focused()
    reach("Pin", "ArrowDown")
    expect(page.locator("[data-list=pinned] a")).to_be_focused()
    press("Shift+Escape")
    expect(chat.composer).to_be_focused()
    press("Control+/")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    press("Escape")
    press("Control+Shift+O")
    expect(chat.questions).to_have_count(0)


def test_right_to_left_text_takes_its_own_direction(chat, model):
    model.will("Parley مرحبا بك\n\n- واحد\n\nEnglish\n\n```\nx = 1\n```")
    chat.composer.fill("שלום עולם")
    expect(chat.composer).to_have_css("direction", "rtl")
    chat.ask("שלום עולם")
    directions = chat.text.locator("> *").evaluate_all(
        "blocks => blocks.map(block => getComputedStyle(block).direction)"
    )
    assert directions == ["rtl", "rtl", "ltr", "ltr"]
    expect(chat.page.locator(".item span")).to_have_css("direction", "rtl")


def test_a_phone_can_install_the_site(site, browser, tmp_path):
    # A browser installs nothing from a private window, which is what the other tests' profiles are.
    with browser.browser_type.launch_persistent_context(
        tmp_path, **LAUNCH | {"executable_path": CHROMIUM}, **PHONE
    ) as profile:
        (page := profile.new_page()).goto(site.url)
        devtools = profile.new_cdp_session(page)
        assert json.loads(devtools.send("Page.getAppManifest")["data"])["display"] == "standalone"
        assert devtools.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
