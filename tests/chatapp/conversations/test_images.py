import asyncio

import pytest

from agents import File, Image, Request
from chatapp.conversations import images
from tests.chatapp.trees import talk


@pytest.mark.django_db(transaction=True)
def test_a_reply_keeps_the_files_that_it_can_and_says_why_it_did_not_keep_the_others(ann, monkeypatch):
    async def answer(request):
        yield File("a.txt", data=b"Words")
        yield Image(data=b"No image", media_type="image/png")
        yield File("b.txt", data=b"One too many")

    async def stored():
        return [part async for part in layer(Request(messages=(), model="", agent=""), answer)]

    monkeypatch.setattr(images, "MAX_NEW_FILES", 2)
    layer = images.Attachments(ann.pk, talk(ann, "Hi").pk)
    kept, unreadable, surplus = asyncio.run(stored())
    assert (kept, ann.attachments.get().read()) == (ann.attachments.get().as_part(), b"Words")
    assert "An image was not kept: it is not an image" in unreadable.text
    assert "A file was not kept: the limit is 2" in surplus.text
