"""Takes every route in `routes` as each kind of visitor."""

import json
import re
from typing import get_args
from uuid import uuid4

import pytest
from django.urls import get_resolver
from websockets.exceptions import InvalidStatus

from chatapp.api.application import ROUTES
from chatapp.runs import protocol
from tests.chatapp.pictures.card import card, saved
from tests.model_service import calling
from tests.server.routes import ADMIN, API, COMMANDS, LOGIN, ONWARD, PAGES, model_pages, patterns
from tests.site import CATALOG, CREW, Person

ROWS = [*ADMIN.items(), *model_pages(), *PAGES.items()]
VISITORS = ("stranger", "user", "editor", "superuser", "owner")
PRIVATE = ("Secret ", "secret-key")

EXTRAS = """
mcp_servers.shop = { transport = "http", url = "http://127.0.0.1:1/mcp", token = "mcp-secret-key" }
prices.lab.large = { input = 1, output = 1 }
quotas.all = { period = "day", messages = 1000 }
site = {}

[sign_in.corp]
protocol = "oidc"
issuer = "https://127.0.0.1:1"
client_id = "a"
client_secret = "sso-secret-key"
admit = ["*"]
"""
STANDING = """
Group.objects.get(name="agent editor").user_set.add({editor})
(insiders := Group.objects.get(name="insiders")).user_set.add({owner})
Collection.objects.get().groups.add(insiders)
User.objects.filter(pk={owner}).update(is_staff=True)
Agent.objects.update(picture="data:image/png;base64,AAAA")
"""
THINGS = """
import json, re
from django.contrib import admin
from django.core.files.base import ContentFile

owner, reply = User.objects.get(pk={owner}), Turn.objects.get(depth=1)
share = Share.objects.create(conversation=reply.conversation, leaf=reply, title="Shared")
Feedback.objects.create(turn=reply, rating="up"), Invitation.objects.create()
Document.objects.create(collection_id=1, name="a.txt", state="ready", file=ContentFile(b"A", "a"))
things = dict(
    conversation_id=reply.conversation_id,
    turn_id=reply.pk,
    attachment_id=(attachment := Attachment.objects.get().pk),
    digest=re.search('"sent":"(.*?)"', reply.trace)[1],
    signed=share.signer.sign(str(attachment)),
    token=share.pk,
    document_id=Document.objects.get().pk,
    folder_id=owner.folders.create(name="Secret folder").pk,
    prompt_id=owner.prompts.create(name="a", text="Secret prompt").pk,
    memory_id=owner.memories.create(text="Secret memory").pk,
    job_id=owner.imports.create(name="Secret import", bytes_left=1).pk,
    identity_id=SocialAccount.objects.create(user=owner, provider="a", uid="a").pk,
    key_id=owner.api_keys.first().pk,
)
for model in admin.site._registry:
    rows = model.objects.filter(mode="" if model is Agent else "compare") if issubclass(model, Agent) else model.objects
    things[model._meta.label_lower.replace(".", "/")] = rows.first().pk
print(json.dumps(things, default=str))
"""
FIXED = {"slug": "private", "depth": 1, "pk": 1, "id": 1, "uidb64": "MQ", "content_type_id": 999, "object_id": 1}
PATTERNS = {"^lists/": "lists/recent/", "admin/^": "admin/auth/", "admin/(": "admin/nothing/"}
QUERIES = {"admin/autocomplete/": {"app_label": "catalog", "model_name": "quota", "field_name": "user"}}


def test_the_tables_list_every_route():
    assert {route for route, _row in ROWS} == set(patterns(get_resolver()))
    assert {route: method for route, (method, _outcomes) in API.items()} == ROUTES
    assert {*COMMANDS, "malformed"} == {command.__struct_config__.tag for command in get_args(protocol.Command)}


def path_of(route, things):
    if model := re.match(r"admin/(\w+/\w+)/<path", route):
        things = {"object_id": things.get(model[1], 1)}
    filled = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str({**FIXED, **things}.get(name[1])), route)
    return "/" + next((path for start, path in PATTERNS.items() if route.startswith(start)), filled)


def outcome_of(person, answer):
    location = answer.headers.get("Location", "")
    if location.startswith("/admin/login/") or location == "/admin/" == answer.url.path.removesuffix("logout/"):
        return outcome_of(person, person.request("GET", location))
    return answer.status_code if not location else LOGIN if location.startswith("/accounts/login/") else ONWARD


@pytest.fixture
def visitors(new_site, model):
    new_site.apply(EXTRAS + CATALOG.format(url=model.url) + CREW)
    user, editor, owner = new_site.start().people(3)
    new_site.shell(STANDING.format(editor=editor.id, owner=owner.id))
    return dict(
        zip(VISITORS, [Person(new_site, 0, "", "none"), user, editor, new_site.person(admin=True), owner], strict=True)
    )


def test_each_visitor_gets_what_the_tables_say_and_nothing_of_the_owners(new_site, visitors, model, connect):
    owner, got, expected = visitors["owner"], {}, {}
    keys = {name: person.new_key() if person.id else "none" for name, person in visitors.items()}
    picture = owner.upload("a.png", saved(card(), "PNG")).json()["id"]
    (chat := connect(owner)).send("Secret question", files=[picture])
    chat.until_the_end()
    things = json.loads(new_site.shell(THINGS.format(owner=owner.id)))
    model.will(calling("calculator", {"expression": "1+1"}))
    chat.send("Secret sum", agent="critic")
    assert chat.until_the_end()["status"] == "waiting"
    fields = {
        "turn": chat.reply_id,
        "agent": "helper",
        "text": "Hi",
        "seq": 0,
        "call": "call_1",
        "allow": True,
        "token": "",
    }

    def owners_things():
        pages = ["/lists/", f"/c/{chat.conversation}/markdown/", "/prompts/", f"/s/{things['token']}/from/1/"]
        pages += [f"/settings/memories/{things['memory_id']}/", f"/imports/{things['job_id']}/report/"]
        return [re.sub(r'value="\w{64}"', "", owner.request("GET", page).text) for page in pages]

    before = owners_things()
    for at, (name, person) in enumerate(visitors.items()):
        if person is owner:  # The others have all had their turn.
            assert owners_things() == before
        for route, (method, outcomes) in API.items():
            asked = {"model": "private", "messages": [{"role": "user", "content": "Hi"}]}
            headers = {**person.headers, "Authorization": f"Bearer {keys[name]}"}
            answer = new_site.request(method, f"/v1/{route.replace('NAME', 'private')}", headers=headers, json=asked)
            got[name, route], expected[name, route] = answer.status_code, outcomes[at]
        if name == "stranger":
            with pytest.raises(InvalidStatus, match="403"):
                connect(person)
        else:
            for command, outcomes in COMMANDS.items():
                got[name, command] = answer_to(connect(person), chat, command, fields, is_owners=person is owner)
                expected[name, command] = outcomes[person is owner]
        for route, (method, outcomes, *form) in ROWS:
            answer = person.request(method, path_of(route, things), params=QUERIES.get(route), data=dict(*form))
            got[name, method, route], expected[name, method, route] = outcome_of(person, answer), outcomes[at]
            hidden = [*PRIVATE, owner.name] if name != "superuser" else PRIVATE
            if person is not owner and not route.startswith("s/"):
                assert [text for text in hidden if text in answer.text] == [], (name, route)
    assert {key: (got[key], expected[key]) for key in got if got[key] != expected[key]} == {}
    assert "traceback" not in new_site.log.lower()


def answer_to(client, chat, command, fields, *, is_owners):
    """A command that is none comes after it, so that it shows if the first has no answer."""
    client.command(command, id=str(uuid4()), conversation=chat.conversation, **fields)
    client.command("nothing")
    answer = client.until("current", "snapshot", "accepted", "refused")
    if answer["type"] == "accepted":
        chat.until_the_end()
    assert is_owners or "Secret" not in str(client.frames)
    return None if "not a command" in answer.get("message", "") else answer["type"]
