import re

import pytest
from django.test import Client

from agents import Text, Thought, ToolCall, ToolResult
from chatapp.catalog import document
from chatapp.conversations.models import Attachment
from chatapp.pictures import Picture
from tests.chatapp.trees import say, talk

pytestmark = pytest.mark.django_db


@pytest.fixture
def share(client, ann):
    client.force_login(ann)

    def share(conversation, **values):
        form = client.post(f"/c/{conversation.pk}/share/", {"do": "snapshot", **values}).text
        return (found := re.search('data-path="(.*?)"', form)) and found[1]

    return share


def image_in(conversation):
    attachment = Attachment(owner=conversation.owner, conversation=conversation)
    attachment.keep("a.png", Picture(b"pixels", "image/png", 1, 1))
    return attachment


def test_a_link_shows_what_was_said_on_one_branch_until_then_and_no_more(share, ann, admin_client):
    conversation = talk(ann, "Question", "Other branch")
    reply = (
        Thought("Pondering"),
        ToolCall("1", "lookup", '{"q": "Argument"}'),
        ToolResult("1", "Record"),
        Text("Answer"),
    )
    say(conversation, conversation.leaf.parent, reply)
    link = share(conversation)
    say(conversation, conversation.leaf, "Afterwards")
    conversation.change(title="Renamed")
    page = admin_client.get(link)
    words = ["Question", "Answer", "Pondering", "Argument", "Record", "Other branch", "Afterwards", "Renamed", "ann"]
    assert [word for word in words if re.search(rf"\b{word}\b", page.text)] == ["Question", "Answer"]
    assert (str(conversation.pk) in page.text, page["X-Robots-Tag"]) == (False, "noindex")


def test_a_reply_that_is_still_being_written_is_left_out(share, send, client):
    assert 'data-role="assistant"' not in client.get(share(send("Question").conversation)).text


def test_a_link_is_public_only_while_both_its_owner_and_an_admin_say_so(share, ann):
    conversation, stranger = talk(ann, "Hi"), Client()
    link = share(conversation, public="on")
    document.apply({"site": {"public_links": True}})
    assert stranger.get(link).status_code == 302  # Allowing them does not open those that were made before.
    assert share(conversation, do="access", public="on") == link
    assert stranger.get(link).status_code == 200
    document.apply({"site": {}})
    assert stranger.get(link).status_code == 302


@pytest.mark.parametrize("how", ["revoke", "delete", "disable"])
def test_a_link_and_its_images_close_together(share, ann, admin_client, how):
    conversation = talk(ann, "Other")
    hidden, shown = image_in(conversation), image_in(conversation)
    say(conversation, None, (shown.as_part(),))
    link = share(conversation)
    image = re.search('<img src="(/s/.*?)"', admin_client.get(link).text)[1]
    assert admin_client.get(image).content == b"pixels"
    assert admin_client.get(image.replace(str(shown.pk), str(hidden.pk))).status_code == 404
    if how == "revoke":
        assert share(conversation, do="revoke") is None
        assert share(conversation) != link
    elif how == "delete":
        conversation.discard()
    else:
        ann.is_active = False
        ann.save()
    assert [admin_client.get(path).status_code for path in (link, image, f"{link}from/1/")] == [404] * 3


def test_a_temporary_conversation_cannot_be_shared(share, ann):
    assert share(talk(ann, "Hi", place="temporary")) is None
