import re
from uuid import uuid4

from a2a.types import Part

from tests.chatapp.pictures.card import card, saved


def catalog(**settings):
    lines = "".join(f'{name} = "{value}"\n' for name, value in settings.items())
    return f'[backends.far]\n{lines}[agents.helper]\nbackend = "far"\nvision = true\nmiddleware = ["log"]'


def ask(client, text, **fields):
    client.send(text, **fields)
    return client.until_the_end()["status"]


def test_a_remote_conversation_outlasts_a_restart_and_a_retry_does_not_repeat_itself_there(new_site, connect, a2a):
    new_site.apply(catalog(connector="a2a", base_url=a2a.url))
    client = connect(person := new_site.start().person())
    assert ask(client, "One") == "complete"
    new_site.kill()
    new_site.start()
    client = connect(person, client.conversation)
    a2a.will(lambda task: task.failed())
    assert ask(client, "Two") == "failed"
    client.command("retry", id=str(uuid4()), turn=client.reply_id, agent="helper")
    assert (client.until_the_end()["status"], ask(client, "Three")) == ("complete", "complete")
    assert ask(connect(new_site.person()), "Mine") == "complete"
    first, (retold, third), other = a2a.heard
    assert (first, retold.count("One"), retold.count("Two"), third, other) == (["One", "Two"], 1, 1, "Three", ["Mine"])


def test_a_remote_agent_gets_an_upload_and_its_file_can_only_be_saved_by_its_owner(new_site, connect, a2a):
    async def script(task):
        await task.add_artifact([Part(raw=b"<script>alert(1)</script>", media_type="text/html", filename="<b>é.html")])
        await task.complete()

    a2a.will(script)
    new_site.apply(catalog(connector="a2a", base_url=a2a.url))
    person, other = new_site.start().people(2)
    upload = person.upload("card.png", saved(card(), "PNG")).json()
    client = connect(person)
    assert ask(client, "See", files=[upload["id"]]) == "complete"
    assert a2a.messages[0].parts[0].raw.startswith(b"\x89PNG")
    page = person.request("GET", f"/c/{client.conversation}/").text
    url = re.search(r'href="([^"]+)" download>(?s:<svg.*?</svg>\s*)&lt;b&gt;é.html<', page)[1]
    file = person.request("GET", url)
    assert (file.content, file.headers["Content-Type"]) == (b"<script>alert(1)</script>", "application/octet-stream")
    assert (file.headers["Content-Disposition"][:11], other.request("GET", url).status_code) == ("attachment;", 404)


def test_a_sign_in_is_stored_encrypted_and_outlasts_a_restart(new_site, connect, studio, entra):
    new_site.env["SSL_CERT_FILE"] = entra.certificate
    new_site.apply(catalog(connector="copilot-studio", base_url=studio.url, **entra.settings))
    client = connect(person := new_site.start().person())
    assert ask(client, "One") == "failed"
    entra.sign_in(re.search(r"with the code (\w+)", str(client.frames))[1], "ada")
    client.command("retry", id=str(uuid4()), turn=client.reply_id, agent="helper")
    assert client.until_the_end()["status"] == "complete"
    new_site.kill()
    new_site.start()
    assert ask(connect(person, client.conversation), "Two") == "complete"
    assert (studio.heard, set(studio.tokens)) == ([["One", "Two"]], {"token-of-ada"})
    stored = new_site.shell("from chatapp.conversations.models import Grant; print(list(Grant.objects.values()))")
    assert ("secrets" in stored, "-ada" in stored) == (True, False)
