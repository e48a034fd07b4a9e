"""The chat page, by the names that docs/architecture.md promises to keep."""

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


class ChatPage:
    def __init__(self, page):
        self.page = page
        self.composer = page.locator("textarea[name=text]")
        self.questions = page.locator("article[data-role=user]")
        self.replies = page.locator("article[data-role=assistant]")
        self.reply = self.replies.last
        self.text = self.reply.locator("[data-part=text]")
        self.alert = page.get_by_role("alert")
        self.previews = page.locator("#previews img[src]")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.composer.fill(text)
        self.button("Send").click()

    def ask(self, text, status="complete"):
        before = self.replies.count()
        self.send(text)
        expect(self.replies).to_have_count(before + 1)
        self.ends(status)

    def choose(self, option, title=None):
        """From the menu of this conversation, or of the one with that title."""
        row = self.page.locator(".item", has=self.page.get_by_role("link", name=title, exact=True))
        (row.get_by_role("button") if title else self.button("Conversation options")).click()
        self.button(option).click()

    def clipboard(self):
        expect(self.page.locator("[data-done]").first).to_be_attached()
        return self.page.evaluate("navigator.clipboard.readText()")

    def ends(self, status):
        expect(self.reply).to_have_attribute("data-status", status)

    def shows(self, pieces):
        expect(self.text).to_have_text("".join(pieces))

    def attach(self, *files):
        self.page.locator("input[type=file]").set_input_files(files)

    def another_tab(self):
        tab = self.page.context.new_page()
        tab.goto(self.page.url)
        return ChatPage(tab)
