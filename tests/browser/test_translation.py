"""A site in a made-up language that is written from right to left, translated with a translator's own commands."""

import json
import re
import shutil
import string
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import ChatPage
from tests.model_service import calling, error
from tests.site import PASSWORD, PROJECT, Site

# Django and allauth bring their own Hebrew, so any Latin letter that is left belongs to a text that is not marked.
LETTERS = str.maketrans(string.ascii_letters, "אבגדהוזחטיךכלםמןנסעףפץצקרש" * 2)
PLACEHOLDER_OR_MARKUP = re.compile(r"(%\(\w+\)[sd]|%[sd]|\{\w*\}|<[^>]+>)")
MARKED = re.compile(r"""\b(?:_|gettext\w*)\(\s*(["'])([^"\n]+?)\1""")

CATALOG = """
[backends.lab]
connector = "openai-chat"
base_url = "{url}"

[agents.helper]
name = "Helper"
backend = "lab"
model = "large"
vision = true
context_tokens = 4000
tools = [{{ use = "calculator", approval = true }}]
middleware = ["redact", {{ use = "retry", attempts = 1 }}]
"""
NAMES = {"Parley", "Helper", "large", "calculator"}
LAYERS = {"redact", "retry", "history", "tools", "tool", "loop", "attachments"}
KEYS = {"Ctrl", "Shift", "Esc", "Enter", "K", "O", "S"}

# What is hidden counts too, and so do templates and the words that a style sheet adds.
TEXTS = """() => {
  const texts = [document.title];
  const read = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return texts.push(node.data);
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("script")) return;
    for (const name of ["aria-label", "title", "placeholder", "alt"]) texts.push(node.getAttribute(name) ?? "");
    for (const at of ["::before", "::after"]) texts.push(...(getComputedStyle(node, at).content.match(/".*"/) ?? []));
    if (!node.matches("pre, samp")) (node.content ?? node).childNodes.forEach(read);
  };
  read(document.body);
  return texts;
}"""


def pseudo(text):
    pieces = PLACEHOLDER_OR_MARKUP.split(text)
    pieces[::2] = [piece.translate(LETTERS) for piece in pieces[::2]]
    return f"⟦{''.join(pieces)}⟧"


def fill_in(po):
    header, *entries = re.split(r'(?<=")\n+(?=#)', po.read_text().replace('"\n"', ""))
    forms = int(re.search(r"nplurals=(\d+)", header)[1])
    filled = [header]
    for entry in entries:
        sources = [json.loads(source) for source in re.findall(r"^msgid(?:_plural)? (.*)", entry, re.MULTILINE)]
        keys = ["msgstr"] if len(sources) == 1 else [f"msgstr[{form}]" for form in range(forms)]
        text = json.dumps(pseudo(sources[-1]), ensure_ascii=False)
        filled.append("\n".join([entry.partition("\nmsgstr")[0], *(f"{key} {text}" for key in keys)]))
    po.write_text("\n\n".join(filled))


@pytest.fixture(scope="module")
def translated_site(tmp_path_factory, model_service):
    site = Site(tmp_path_factory.mktemp("translated"), PARLEY_LANGUAGE="he")
    source = site.folder / "source"  # `makemessages` writes a scratch file beside each template.
    for package in ("agents", "chatapp"):
        shutil.copytree(PROJECT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for domain in ("django", "djangojs"):
        command = [sys.executable, PROJECT / "manage.py", "makemessages", "-l", "he", "-d", domain]
        subprocess.run(command, env=site.env, cwd=source, check=True)
        fill_in(site.data / f"locale/he/LC_MESSAGES/{domain}.po")
    site.manage("compilemessages")
    site.apply(CATALOG.format(url=model_service.url))
    yield site.start()
    site.kill()


@pytest.fixture
def site(translated_site, model):
    yield translated_site
    assert "traceback" not in translated_site.log.lower()


def english(page, *own_words):
    """The texts that still hold a Latin word, other than a name, an address or one of these."""
    allowed = {*NAMES, *LAYERS, *KEYS, *own_words}

    def words(text):
        return set(re.findall(r"[A-Za-z]\w*", re.sub(r"http://\S+", "", text)))

    return {text.strip() for text in page.evaluate(TEXTS) if words(text) - allowed}


def press(page, name):
    page.get_by_role("button", name=pseudo(name), exact=True).last.click()


def ask(chat, text, status):
    chat.composer.fill(text)
    press(chat.page, "Send")
    chat.ends(status)


def test_every_marked_text_reaches_a_catalog(site):
    """`xgettext` does not look into f-strings, and loses its place in some JavaScript."""
    folder = site.data / "locale/he/LC_MESSAGES"
    catalogs = "".join(po.read_text() for po in folder.glob("*.po"))
    missing = [
        f"{path.name}: {text}"
        for path in [*site.folder.glob("source/**/*.py"), *site.folder.glob("source/**/*.js")]
        for _, text in MARKED.findall(path.read_text())
        if f'msgid "{text}"' not in catalogs and f'msgid "{text} ' not in catalogs
    ]
    assert missing == []


def test_the_chat_runs_from_right_to_left_with_its_menus_dialogs_and_details_translated(site, model, open_chat):
    chat = open_chat(admin := site.person(admin=True))
    page = chat.page
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    assert page.locator("#sidebar").bounding_box()["x"] > page.locator("main").bounding_box()["x"]
    assert english(page, admin.name) == set()

    model.will(calling("calculator", {"expression": "6*7"}))
    model.will("ארבעים ושתיים")
    ask(chat, "שלום 4111 1111 1111 1111", "waiting")
    assert english(page, admin.name) == set()
    press(page, "Allow")
    chat.ends("complete")
    chat.shows(["ארבעים ושתיים"])

    press(page, "Details")
    expect(page.locator("#details del + ins").first).to_be_attached()
    for buttons in (["Conversation options", "Rename"], ["Conversation options", "Move to folder"], ["Share"]):
        for name in buttons:
            press(page, name)
        expect(page.locator("dialog[open]")).to_be_visible()
        assert english(page, admin.name) == set()
        page.keyboard.press("Escape")

    press(page, "Search")
    page.get_by_role("searchbox").fill("שלום")
    expect(page.locator("#search .results a").first).to_be_visible()
    assert english(page, admin.name) == set()


def test_the_frameworks_errors_and_the_refusal_of_an_upload_are_translated(site, model, open_chat):
    chat = open_chat(person := site.person())
    model.will(error(503, "Down"))
    ask(chat, "שלום", "failed")
    expect(chat.alert).to_contain_text(pseudo("The model service is unavailable or had an error."))
    press(chat.page, "Details")
    expect(chat.page.locator("#details .problem")).to_be_visible()
    chat.attach({"name": "תמונה.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n"})
    expect(chat.page.locator("#alerts")).to_contain_text(f"תמונה.png {pseudo('is cut short or damaged.')}")
    assert english(chat.page, person.name, "png") == set()


def test_signing_in_and_the_settings_are_translated(site, visitor):
    page, person = visitor(), site.person()
    page.goto(site.url)
    for password in ("wrong", PASSWORD):
        assert english(page) == set()
        page.locator("[name=login]").fill(person.name)
        page.locator("[name=password]").fill(password)
        with page.expect_navigation():
            press(page, "Sign in")
    expect(ChatPage(page).composer).to_be_visible()
    settings = [f"/settings/{name}" for name in ("", "prompts/", "links/", "data/", "account/")]
    for path in (*settings, "/accounts/password/change/", "/accounts/logout/", "/setup/used/", "/nowhere/"):
        page.goto(site.url + path)
        assert english(page, person.name) == set(), path


def test_admin_translates_its_fields_the_settings_of_components_and_what_its_script_says(site, open_chat):
    page = open_chat(site.person(admin=True), "/admin/catalog/backend/1/change/").page
    expect(page.get_by_role("textbox", name=pseudo("Base URL"))).to_be_visible()
    press(page, "Test")
    expect(page.locator("output")).to_contain_text(pseudo("It works, and has %(count)s models.") % {"count": 2})
    page.goto(f"{site.url}/admin/catalog/agent/1/change/")
    expect(page.get_by_text(pseudo("What people see in the chat."))).to_be_visible()
    expect(page.get_by_role("button", name=pseudo("Move up")).first).to_be_visible()
