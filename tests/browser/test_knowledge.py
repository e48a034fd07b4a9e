from playwright.sync_api import expect

from tests.documents import SCAN, filler, pdf, upload
from tests.model_service import calling


def test_an_admin_uploads_documents_and_a_citation_opens_its_passage_but_not_on_a_shared_page(crew, open_chat, model):
    page = open_chat(crew.person(admin=True), "/admin/catalog/collection/1/change/").page
    files = {"rules.pdf": pdf("Welcome.", "A vacation lasts 30 days."), "scan.pdf": pdf(SCAN), "empty.txt": b""}
    page.get_by_label("Add files").set_input_files([upload(*file) for file in files.items()])
    expect(page.get_by_role("alert")).to_have_text("empty.txt is empty.")
    expect(page.locator("tr", has_text="scan.pdf")).to_contain_text("is a scan", timeout=90_000)
    expect(page.locator("tr", has_text="rules.pdf")).to_contain_text("Ready")

    chat = open_chat(crew.person(), "/?agent=librarian")
    model.will("Thirty days [", 0.1, "1].")
    chat.ask("How long is a holiday?")
    for _ in ("live", "reloaded"):
        chat.shows(["Thirty days [1]."])
        expect(passage := chat.page.get_by_text("A vacation lasts 30 days.")).to_be_hidden()
        chat.button("Source 1").click()
        expect(passage).to_be_visible()
        expect(chat.reply.locator("[data-source='1'] summary")).to_contain_text("rules.pdf, page 2")
        chat.page.reload()
    chat.button("Share").click()
    chat.button("Create link").click()
    shared = crew.person().request(
        "GET", chat.page.locator("#sharing input[readonly]").input_value().removeprefix(crew.url)
    )
    assert "Thirty days [1]." in shared.text
    assert "vacation" not in shared.text


def test_a_memory_is_saved_in_sight_and_can_be_edited_and_deleted(crew, open_chat, model):
    chat = open_chat(person := crew.person(), "/?agent=librarian")
    model.will(calling("remember", {"fact": "Has a <cat>"}))
    chat.ask("I have a cat")
    expect(chat.reply.locator("[data-part=tool] summary")).to_contain_text("Has a <cat>")
    page = open_chat(person, "/settings/").page
    page.get_by_role("link", name="Memories").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Fact").fill("Has a dog")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("listitem")).to_contain_text("Has a dog")
    open_chat(person, "/?agent=librarian").ask("Hi")
    assert "Has a dog" in model.calls[-1].messages[-1][1]
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("Nothing yet.")).to_be_visible()


def test_the_page_says_which_document_went_whole_and_which_was_searched(site, open_chat, model):
    chat = open_chat(site.person(), "/?agent=plain")
    chat.composer.fill("What does Müller pay?")
    chat.attach(upload("locked.pdf", pdf("Secret", user_password="x")))
    expect(chat.alert).to_contain_text("locked.pdf is locked with a password")
    chat.attach(
        upload("<i>.csv", "Name;Preis\r\nMüller;12,50 €\r\n".encode("cp1252")), upload("long.md", filler(40).encode())
    )
    expect(chat.page.locator("#previews li:not(:has(progress))")).to_have_count(2)
    chat.page.reload()
    chat.button("Send").click()
    chat.ends("complete")
    expect(chat.questions.get_by_role("link")).to_have_text(["<i>.csv", "long.md"])
    expect(chat.reply).to_contain_text("Given to the model whole: <i>.csv")
    expect(chat.reply).to_contain_text("searched for passages: long.md")
    assert "Name;Preis\nMüller;12,50 €\n" in model.calls[0].messages[-1][1]
