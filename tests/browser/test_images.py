import base64

import pytest
from playwright.sync_api import expect

from tests.chatapp.pictures.card import assert_is_the_card, card, saved
from tests.model_service import Gate
from tests.samples import sample

CARD = {"name": "card.png", "mimeType": "image/png", "buffer": saved(card(), "PNG")}
SIGNATURES = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8"}
TRANSFER = """([target, type, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], `${type}.png`, { type: "image/png" }));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  document.querySelector(target).dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def images_in(content):
    """The bytes of each image, once its label has been checked against them."""
    images = []
    for url in (item["image_url"]["url"] for item in content if item["type"] == "image_url"):
        media_type, data = url.removeprefix("data:").split(";base64,")
        images.append(base64.b64decode(data))
        assert images[-1].startswith(SIGNATURES[media_type])
    return images


def test_every_sample_reaches_the_model_upright_and_clean_or_is_refused_by_name(chat, model):
    files = sorted(sample("images").iterdir())
    good = [file for file in files if not file.name.startswith("refuse-")]
    chat.composer.fill("What are these?")
    chat.attach(*files)
    expect(chat.previews).to_have_count(len(good), timeout=90_000)
    assert sorted(alert.split()[0] for alert in chat.alert.all_inner_texts()) == [
        "refuse-cut-short.png",
        "refuse-empty.jpg",
    ]
    chat.button("Send").click()
    chat.ends("complete")
    for file, data in zip(good, images_in(model.calls[0].messages[0][1]), strict=True):
        assert_is_the_card(data, grey="grey" in file.name)
    shown = chat.questions.locator("[data-part=image] img")
    assert [image.get_attribute("alt") for image in shown.all()] == [file.name for file in good]
    chat.page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")


@pytest.mark.parametrize(("target", "event"), [("textarea", "paste"), (".scroller", "drop")])
def test_an_image_is_pasted_or_dropped_and_needs_no_text(chat, model, target, event):
    chat.page.evaluate(TRANSFER, [target, event, list(CARD["buffer"])])
    chat.button("Send").click()
    chat.ends("complete")
    ((_, content),) = model.calls[0].messages
    assert len(content) == len(images_in(content)) == 1


def test_text_that_is_named_png_is_refused_by_name_and_the_draft_stays(chat, model):
    chat.composer.fill("My draft")
    chat.attach({**CARD, "name": "<i>notes.png", "buffer": b"Just some text"})
    expect(chat.alert).to_contain_text("<i>notes.png is not an image")
    expect(chat.composer).to_have_value("My draft")
    expect(chat.page.locator("#previews li")).to_have_count(0)


@pytest.mark.parametrize("arrives", [True, False])
def test_send_waits_for_an_upload_and_sends_nothing_if_it_fails(chat, model, arrives):
    held = []
    chat.page.route("**/attachments/?*", lambda route: held.append(route))
    chat.attach(CARD)
    chat.send("With the picture")
    expect(chat.page.get_by_role("progressbar")).to_be_visible()
    chat.page.wait_for_timeout(300)
    assert model.calls == []
    if arrives:
        held[0].continue_()
        chat.ends("complete")
        assert len(images_in(model.calls[0].messages[0][1])) == 1
    else:
        held[0].abort()
        expect(chat.alert).to_contain_text("card.png could not be uploaded")
        expect(chat.composer).to_have_value("With the picture")


def test_an_image_attached_during_a_reply_is_still_there_after_it_and_after_a_reload(chat, model):
    model.will("Slowly", gate := Gate())
    chat.send("First")
    chat.shows(["Slowly"])
    chat.attach(CARD, {**CARD, "name": "unwanted.png"})
    expect(chat.previews).to_have_count(2)
    gate.set()
    chat.ends("complete")
    chat.button("Remove unwanted.png").click()
    chat.page.reload()
    expect(chat.previews).to_have_count(1)
    chat.ask("Second")
    assert len(images_in(model.calls[1].messages[-1][1])) == 1


def test_an_agent_that_cannot_see_gets_a_note_and_attaching_says_why_it_is_off(chat, model):
    chat.attach(CARD)
    chat.ask("What is it?")
    chat.page.get_by_label("Agent").select_option("Plain")
    chat.attach(CARD)
    expect(chat.alert).to_contain_text("Plain cannot see images")
    chat.ask("And you?")
    ((_, content),) = model.calls[1].messages
    assert "[An image that you cannot see: card.png]" in content
    assert "[helper]\n\nHello there." in content
