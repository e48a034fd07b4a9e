import json

from playwright.sync_api import expect

from tests.chatapp.transfer.exports import chatgpt, unzipped, zipped
from tests.samples import sample


def test_a_new_user_imports_from_the_page_reads_the_report_and_carries_on(chat, model):
    settings = chat.another_tab().page
    settings.get_by_role("link", name="Import your history").click()
    settings.get_by_label("Choose files").set_input_files(
        [sample(f"exports/{name}") for name in ("chatgpt-2026.zip", "claude.json")]
    )
    expect(settings.get_by_role("progressbar").first).to_be_visible()
    expect(settings.get_by_role("status")).to_have_text("Imported 3 conversations.")
    expect(settings.get_by_role("listitem").last).to_have_text("Bread: loaf.jpg was not in the export.")
    chat.page.get_by_role("link", name="Garden").click()
    expect(chat.questions.get_by_role("img", name="beds.png")).to_be_visible()
    expect(chat.alert).to_have_count(0)
    chat.ask("And peas?")
    assert [kind for kind, _ in model.calls[0].heard] == ["image", "user", "assistant", "user"]


def test_a_folder_and_a_file_of_several_slices_upload_and_a_wrong_file_says_why(site, open_chat, tmp_path):
    page = open_chat(site.person(), "/settings/data/").page
    page.get_by_label("Choose files").set_input_files(
        {"name": "a.zip", "mimeType": "", "buffer": zipped({"a.txt": b""})}
    )
    expect(page.get_by_role("alert")).to_contain_text("a.zip holds no conversations")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    (tmp_path / "conversations.json").write_text(f"[{' ' * 20_000_000}{json.dumps(chatgpt('Q'))}]")
    (tmp_path / "empty.txt").touch()
    page.get_by_label("Choose a folder").set_input_files(tmp_path)
    expect(page.get_by_role("status")).to_have_text("Imported 1 conversation.")


def test_a_conversation_downloads_as_markdown_and_everything_as_a_zip_that_another_site_imports(site, chat, new_site):
    chat.ask("Où / 東京?")
    with chat.page.expect_download() as markdown:
        chat.choose("Export as Markdown")
    assert "東京" in markdown.value.suggested_filename
    assert markdown.value.path().read_text().endswith("UTC\n\nHello there.\n")
    chat.page.goto(f"{site.url}/settings/data/")
    with chat.page.expect_download() as everything:
        chat.page.get_by_role("link", name="Export everything").click()
    new_site.migrated()
    new_site.manage("import_chats", name := new_site.person().name, everything.value.path())
    new_site.manage("export_chats", name, "again.zip")
    before, after = (unzipped(path.read_bytes()) for path in (everything.value.path(), new_site.folder / "again.zip"))
    assert after == {name: data.replace(b'"agent": "helper"', b'"agent": ""') for name, data in before.items()}
