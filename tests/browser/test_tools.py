import re

import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import PHONE
from tests.model_service import calling


@pytest.fixture
def chat(shop, open_chat):
    return open_chat(shop.person(), "/?agent=shopper")


def cards(chat):
    return chat.page.locator("[data-part=tool]")


def test_calls_and_results_are_folded_cards_and_an_image_result_shows_also_after_a_reload(chat, model):
    model.will("Let me see.", calling("calculator", {"expression": "<b>"}), calling("charts_draw", id="c2", index=1))
    chat.ask("Draw")
    for _ in range(2):
        expect(chat.text).to_have_text(["Let me see.", "Hello there."])
        expect(cards(chat).locator("summary")).to_have_text(["calculator<b>Failed", "charts_drawDone"])
        expect(cards(chat).get_by_text("A chart.")).to_be_hidden()
        expect(cards(chat).get_by_role("img")).to_have_js_property("naturalWidth", 120)
        cards(chat).get_by_text("charts_draw").click()
        expect(cards(chat).get_by_text("A chart.")).to_be_visible()
        chat.page.reload()
    assert "data:image/" in str(model.calls[1].body)


def test_allow_shows_the_arguments_and_settles_the_card_in_every_tab(chat, model, shop):
    model.will(calling("pay", {"amount": 5, "note": "a\u202eb"}))
    chat.ask("Pay", "waiting")
    other = chat.another_tab()
    expect(cards(other).locator("pre")).to_have_text('{ "amount": 5, "note": "a\\u202eb" }')
    chat.button("Allow").dblclick()
    for tab in (chat, other):
        tab.ends("complete")
        expect(cards(tab)).to_contain_text("Paid 5.")
        expect(tab.button("Allow")).to_have_count(0)
    expect(chat.alert).to_have_count(0)
    assert shop.mcp.paid == ["5"]


def test_on_a_phone_one_call_is_denied_and_a_new_message_closes_the_other(shop, open_chat, model):
    chat = open_chat(shop.person(), "/?agent=shopper", **PHONE)
    model.will(calling("pay", {"amount": 1}), calling("pay", {"amount": 2}, id="c2", index=1))
    chat.ask("Pay", "waiting")
    assert chat.button("Deny").first.bounding_box()["height"] >= 44
    chat.button("Deny").first.tap()
    expect(chat.button("Deny")).to_have_count(1)
    chat.ask("Never mind")
    expect(cards(chat).locator(".status")).to_have_text(["Denied", "Not run"])
    assert shop.mcp.paid == []


def test_a_refusal_shows_the_admins_message_and_the_chat_goes_on_without_that_message(chat, model):
    chat.ask("Tell me about Project Falcon", "failed")
    expect(chat.alert).to_have_text("Not here.")
    chat.ask("Hi")
    assert [call.messages for call in model.calls] == [[("user", "Hi")]]


def test_the_page_shows_how_full_the_window_is_and_what_was_left_out(site, open_chat):
    chat = open_chat(site.person(), "/?agent=plain")
    for _ in range(3):
        chat.ask("word " * 180)
    expect(chat.reply).to_contain_text("The oldest 2 messages did not fit")
    expect(chat.reply).to_contain_text("Window 2% full")
    expect(chat.questions.nth(1)).to_have_attribute("data-left-out", re.compile("did not fit"))
    chat.button("Details").last.click()
    expect(chat.page.get_by_role("complementary", name="Details")).to_contain_text("About 18 of 1,000 tokens")


def test_the_time_is_told_in_the_browsers_zone(shop, open_chat, model):
    chat = open_chat(shop.person(), "/?agent=shopper", timezone_id="Pacific/Auckland")
    model.will(calling("current_time"))
    chat.ask("When?")
    expect(cards(chat)).to_contain_text("(Pacific/Auckland)")
