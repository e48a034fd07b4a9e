"""Every reply says how it ended."""

import pytest
from playwright.sync_api import expect

from tests.model_service import DROP, End, Gate, Raw, calling, error


def test_a_plain_hi_is_one_small_request_and_the_reply_says_what_it_took(chat, model):
    chat.ask("hi")
    expect(chat.reply.locator("footer")).to_have_text("Finished large 11 tokens in, 7 out Details")
    expect(chat.page.get_by_role("link", name="hi", exact=True)).to_be_visible()
    assert [call.messages for call in model.calls] == [[("user", "hi")]]


def test_stop_hangs_up_on_the_backend_and_the_text_stays(chat, model):
    model.will("So far", Gate())
    chat.send("Hi")
    chat.shows(["So far"])
    chat.button("Stop").click()
    chat.ends("stopped")
    assert model.calls[0].hung_up.wait(5)
    chat.page.reload()
    chat.shows(["So far"])
    expect(chat.reply).to_contain_text("Stopped")


def test_a_stopped_reply_does_not_show_the_tokens_of_its_earlier_calls_as_its_own(chat, model):
    model.will(calling("lookup"))
    model.will("So far", Gate())
    chat.send("Hi")
    expect(chat.reply).to_contain_text("So far")
    chat.button("Stop").click()
    chat.ends("stopped")
    expect(chat.reply.locator("footer")).not_to_contain_text("tokens in")


def test_a_dropped_connection_keeps_the_partial_text_and_offers_retry(chat, model):
    model.will("Half a", DROP)
    chat.ask("Hi", "failed")
    chat.shows(["Half a"])
    expect(chat.alert).to_contain_text("connection to the model service was lost")
    chat.button("Retry").click()
    chat.ends("complete")
    expect(chat.replies).to_have_count(1)
    assert model.calls[1].messages == [("user", "Hi")]


@pytest.mark.parametrize(
    ("steps", "status", "note", "button"),
    [
        (["Some", End("length")], "truncated", "length limit", "Continue"),
        ([{"reasoning": "Hm"}, End("length")], "truncated", "length limit", "Retry"),
        ([], "failed", "empty reply", "Retry"),
        (["Some", End("content_filter")], "failed", "content filter", "Retry"),
    ],
)
def test_a_reply_that_is_cut_off_empty_or_filtered_says_so(chat, model, steps, status, note, button):
    model.will(*steps)
    chat.ask("Hi", status)
    expect(chat.reply).to_contain_text(note)
    chat.button(button).click()
    chat.ends("complete")
    expect(chat.button(button)).to_have_count(0)


@pytest.mark.parametrize(
    ("refusal", "calls", "cause", "detail"),
    [
        (error(401, "<b>Bad</b> key"), 1, "refused the API key", "HTTP 401: <b>Bad</b> key"),
        (error(429, "Slow down", {"Retry-After": "0"}), 3, "rate limit", "HTTP 429: Slow down"),
        (error(500, "Out of memory"), 3, "unavailable", "HTTP 500: Out of memory"),
        (Raw(502, ["<html><h1>Bad Gateway</h1>"], "text/html"), 3, "unavailable", "HTTP 502: A web page: Bad Gateway"),
    ],
)
def test_everyone_gets_a_plain_cause_and_only_staff_the_backends_words(
    site, open_chat, model, refusal, calls, cause, detail
):
    for is_staff in (False, True):
        model.reset()
        for _ in range(3):
            model.will(refusal)
        chat = open_chat(site.person(admin=is_staff))
        chat.ask("Hi", "failed")
        for _ in ("live", "reloaded"):
            expect(chat.alert).to_contain_text(cause)
            assert (detail in chat.alert.inner_text()) == is_staff
            chat.page.reload()
        assert len(model.calls) == calls


def test_a_brief_fault_is_retried_in_plain_view(chat, model):
    model.will(error(429, "Slow down", {"Retry-After": "2"}))
    chat.send("Hi")
    expect(chat.reply).to_contain_text("Trying again in 2 s")
    chat.ends("complete")
    expect(chat.reply).not_to_contain_text("Trying again")


def test_the_history_after_several_failures_is_valid_for_the_backend(chat, model):
    for steps, text in [([error(400, "No")], "One"), ([{"reasoning": "Hm"}], "Two"), (["Half", DROP], "Three")]:
        model.will(*steps)
        chat.ask(text, "failed")
    chat.ask("Four")
    assert model.calls[-1].messages == [("user", "One\n\nTwo\n\nThree"), ("assistant", "Half"), ("user", "Four")]


def test_a_reply_says_when_old_turns_did_not_fit(site, open_chat, model):
    chat = open_chat(site.person(), "/?agent=plain")
    chat.ask("long " * 600)
    chat.ask("Short")
    expect(chat.reply).to_contain_text("The oldest 2 messages did not fit")
    assert model.calls[1].messages == [("user", "Short")]
