import pytest

from agents import Cause, Image, Message
from agents.connectors.local import SMALLEST_MODEL, VISION_MODEL, Local
from tests.agents.connectors.local.replies import ask, picture, refusal

pytestmark = pytest.mark.usefixtures("shared_models")

QUESTION = "What colour is the image?"


async def test_a_new_image_is_seen_for_what_it_is_whatever_was_said_before():
    first, second = Message.user(QUESTION, picture("red", "jpeg")), Message.user(QUESTION, picture("blue", "webp"))
    red = await ask(first, max_tokens=12)
    blue = await ask(first, red, second, max_tokens=12)
    assert "red" in red.text.lower()
    assert "blue" in blue.text.lower()
    assert blue.metadata["model"] == VISION_MODEL


async def test_an_image_stays_in_sight_for_two_follow_ups_and_is_looked_at_once():
    conversation = [Message.user("Look at this.", picture("green"))]
    for question in ["Thanks.", QUESTION, "What is 2 + 2?"]:
        conversation += [await ask(*conversation, max_tokens=12), Message.user(question)]
    follow_up, later = conversation[-2], await ask(*conversation, max_tokens=1)
    assert "green" in follow_up.text.lower()
    assert follow_up.metadata["usage"]["cached_tokens"] > 64
    assert (follow_up.metadata["model"], later.metadata["model"]) == (VISION_MODEL, SMALLEST_MODEL)


async def test_an_image_by_url_is_refused_and_not_fetched(hub):
    error = await refusal(Message.user(QUESTION, Image(url=f"{hub.url}/cat.png")))
    assert (error.cause, hub.requests) == (Cause.REJECTED, [])


async def test_bytes_that_are_no_image_are_refused():
    error = await refusal(Message.user(QUESTION, Image(data=b"not a picture", media_type="image/png")))
    assert error.cause is Cause.REJECTED


async def test_without_a_vision_model_a_text_model_says_that_it_cannot_see():
    error = await refusal(Message.user(QUESTION, picture("red")), connector=Local(vision_model=""))
    assert error.cause is Cause.SETUP
    assert "cannot see" in error.detail
