import asyncio
import re
from contextlib import aclosing

import pytest
from aiohttp import web

from agents import Agent, BackendError, Cause, Image, Message, Text, Thought, User
from agents.errors import SignInError
from agents.remote.copilot_studio import CopilotStudio
from tests.remote_services.entra import SECRET

PIXELS = Image(data=b"abc", media_type="image/png", name="dot.png")
ADA, BOB = User(id="1"), User(id="2")


@pytest.fixture
def agent(studio, entra):
    def agent(**settings):
        settings = {"base_url": studio.url, "client_secret": SECRET, **entra.settings, **settings}
        return Agent(connector=CopilotStudio(**settings), vision=True)

    return agent


async def code_for(agent, user):
    with pytest.raises(SignInError) as raised:
        await agent.run("Hi", user=user)
    assert raised.value.link == "https://microsoft.com/devicelogin"
    return re.search(r"code (\w+)", raised.value.explanation)[1]


def typing(text, **about):
    return {
        "type": "typing",
        "text": text,
        "entities": [{"type": "streaminfo", "streamType": "streaming", "streamSequence": 1, **about}],
    }


async def test_each_person_signs_in_with_a_code_and_uses_their_own_token(agent, entra, studio):
    agent = agent(client_secret="")
    code = await code_for(agent, ADA)
    assert (await code_for(agent, ADA), studio.tokens) == (code, [])
    entra.sign_in(code, "ada")
    assert (await agent.run("Hi", user=ADA)).text == "Heard 1."
    entra.sign_in(await code_for(agent, BOB), "bob")
    await agent.run("Hi", user=BOB)
    await agent.run("Hi", user=ADA)
    assert studio.tokens[::2] == ["token-of-ada", "token-of-bob", "token-of-ada"]
    assert "https://api.powerplatform.com/.default" in entra.asked[0]["scope"]


async def test_a_token_is_refreshed_until_the_sign_in_is_revoked(agent, entra):
    agent, entra.lifetime = agent(client_secret=""), 60
    entra.sign_in(await code_for(agent, ADA), "ada")
    for _ in range(2):
        await agent.run("Hi", user=ADA)
    assert entra.asked[-1]["grant_type"] == "refresh_token"
    entra.revoked = True
    assert await code_for(agent, ADA)


async def test_a_sign_in_is_not_used_for_another_address(agent, entra, studio):
    entra.sign_in(await code_for(agent(client_secret=""), ADA), "ada")
    await agent(client_secret="").run("Hi", user=ADA)
    assert await code_for(agent(client_secret="", base_url=f"{studio.origin}/elsewhere"), ADA)


async def test_a_conversation_begins_with_the_greeting_and_goes_on_until_it_expires(agent, studio):
    studio.greeting, history = "Welcome.", []
    for text in ("One", "Two", "Three"):
        if text == "Three":
            assert studio.heard == [["One", "Two"]]
            studio.conversations.clear()
        history += [question := Message.user(text), await agent().run(question, history=history)]
    assert [reply.text for reply in history[1::2]] == ["Welcome.\n\nHeard 1.", "Heard 2.", "Welcome.\n\nHeard 1."]
    assert re.search("(?s)One.*Two.*Three", studio.heard[0][0])
    assert set(studio.tokens) == {"app-token for https://api.powerplatform.com/.default"}


@pytest.mark.parametrize(
    ("pieces", "final", "parts"),
    [
        ([typing("ha"), typing("ha"), typing("!")], "haha! Yes.", [Text("haha! Yes.")]),
        ([typing("One"), typing("One two")], "One two", [Text("One two")]),
        (
            [
                {"type": "typing", "text": t, "channelData": {"streamType": "streaming", "chunkType": "delta"}}
                for t in ("a", "ab")
            ],
            "aab",
            [Text("aab")],
        ),
        (
            [typing("Searching", streamType="informative"), typing("See cite:1")],
            "See [1]",
            [Thought("See cite:1"), Text("See [1]")],
        ),
    ],
    ids=["pieces", "all so far", "marked pieces", "rewritten"],
)
async def test_a_streamed_message_is_said_once(agent, studio, pieces, final, parts):
    studio.will({"type": "typing"}, *pieces, {"type": "message", "text": final}, {"type": "event", "name": "done"})
    assert list((await agent().run("Hi")).parts) == parts


async def test_images_cards_and_choices_are_carried(agent, studio):
    large = Image(data=b"x" * 1_000_000, media_type="image/png", name="large.png")
    card = {
        "body": [{"type": "TextBlock", "text": "Book?"}],
        "actions": [{"title": "Terms", "url": "https://a.example"}],
    }
    attachments = [
        {"contentType": "image/png", "contentUrl": large.uri, "name": large.name},
        {"contentType": "application/vnd.microsoft.card.adaptive", "content": card},
    ]
    actions = {"actions": [{"type": "imBack", "title": title, "value": title} for title in ("Yes", "No")]}
    studio.will({"type": "message", "attachments": attachments, "suggestedActions": actions})
    reply = await agent().run(Message.user(PIXELS))
    assert reply.parts == (large, Text("Book?\n\nTerms: https://a.example\n\n- Yes\n- No"))
    ((sent,),) = studio.conversations.values()
    assert sent["attachments"] == [{"contentType": "image/png", "contentUrl": PIXELS.uri, "name": "dot.png"}]


async def test_stopping_hangs_up(agent, studio):
    studio.will(typing("One"), 60)
    async with aclosing(agent().stream("Hi")) as stream:
        assert await anext(stream) == Text("One")
    assert await asyncio.to_thread(studio.hung_up.wait, 10)


@pytest.mark.parametrize(
    ("step", "cause", "detail"),
    [
        (lambda: web.json_response({"message": "Not shared with you"}, status=403), Cause.AUTH, "Not shared"),
        (lambda: web.Response(status=307, headers={"Location": "/elsewhere"}), Cause.NOT_FOUND, "never follows"),
        (lambda: web.Response(text="event: activity\ndata: {\n\n"), Cause.UNREADABLE, "Invalid JSON"),
        (lambda: 60, Cause.TIMEOUT, ""),
    ],
)
async def test_a_fault_has_its_cause(agent, studio, step, cause, detail):
    studio.will(step())
    with pytest.raises(BackendError, match=detail or None) as raised:
        await agent(timeout=0.5).run("Hi")
    assert raised.value.cause == cause


async def test_someone_whose_account_is_refused_can_sign_in_with_another(agent, entra, studio):
    agent = agent(client_secret="")
    entra.sign_in(await code_for(agent, ADA), "private")
    studio.will(web.Response(status=403))
    entra.sign_in(await code_for(agent, ADA), "ada")
    await agent.run("Hi", user=ADA)
    assert studio.tokens[-1] == "token-of-ada"


async def test_sources_are_listed_and_half_a_message_is_a_failure(agent, studio):
    source = {"@type": "Claim", "position": 1, "appearance": {"name": "Handbook", "url": "https://a.example/h"}}
    entity = {"type": "https://schema.org/Message", "@type": "Message", "citation": [source]}
    studio.will({"type": "message", "text": "See [1]", "entities": [entity]})
    assert (await agent().run("Hi")).text == "See [1]\n\n- [1] Handbook https://a.example/h"
    studio.will(typing("Half"))
    with pytest.raises(BackendError, match="lost before the reply ended"):
        await agent().run("Hi")
