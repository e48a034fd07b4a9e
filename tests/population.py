"""Fills a site with every kind of row, by bulk inserts. The numbers here are those of a large site."""

import random
import tomllib
from datetime import timedelta
from itertools import batched, cycle, islice
from uuid import uuid4

import msgspec
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.test import Client
from django.utils import timezone

from agents import Message, Text, Usage
from chatapp.accounts.models import ApiKey, Invitation
from chatapp.audit.models import Event
from chatapp.catalog import document
from chatapp.catalog.models import Agent, Backend, Collection, McpServer, Price, Quota, SignIn
from chatapp.conversations.models import Attachment, Conversation, Feedback, Folder, Place, Turn
from chatapp.conversations.search import index
from chatapp.inspector.pieces import Pieces
from chatapp.inspector.recording import Row
from chatapp.knowledge.models import Document
from chatapp.memory.models import Memory
from chatapp.personal.models import Prompt
from chatapp.sharing.models import Share
from chatapp.transfer.models import Import, Note
from chatapp.usage import ledger
from chatapp.usage.models import Call
from chatapp.usage.prices import Prices
from tests.benchmarks import corpus

# Each has its number in place of N. The agent `plain`, which is open to all, is the other member of every team.
SERVICE = """
backends.backendN = { connector = "openai-chat", base_url = "URL" }
prices.backendN.large = { input = 3, output = 15 }
mcp_servers.serverN = { transport = "http", url = "URL" }
collections.collectionN = { backend = "backendN", model = "embedder", groups = ["groupN"] }
sign_in.providerN = { protocol = "oidc", issuer = "URL/N", client_id = "a", admit = ["*"] }
"""
AGENT = """
[agents.agentN]
backend = "backend0"
model = "large"
description = "Answers questions."
starters = ["What is new?", "Sum this up."]
groups = ["group0"]
"""
PLAIN = {"backend": "backend0", "model": "small"}
PICTURE = "data:image/png;base64," + "A" * 20_000


@transaction.atomic
def populate(model_url, at_most=10**9):
    """With `at_most` rows of each kind. Gives the values that the paths of `tests.pages` name."""
    return Population(at_most).fill(model_url)


class Population:
    """`owner` is the heavy user, who is on the staff with no permissions."""

    def __init__(self, at_most):
        self.at_most, self.pick, self.now = at_most, random.Random(1).choice, timezone.now()

    def some(self, count):
        return range(min(count, self.at_most))

    def over_a_year(self, count):
        numbers = self.some(count)
        return [self.now - timedelta(365 * (1 - (n + 1) / len(numbers))) for n in numbers]

    def fill(self, model_url):
        self.file = default_storage.save("file", ContentFile(b"Some words."))
        self.add_people()
        self.add_catalog(model_url)
        self.add_calls()
        self.add_records()
        things = self.add_conversations() | self.add_belongings()
        for model in (
            ApiKey,
            Invitation,
            Event,
            Feedback,
            Document,
            Backend,
            Collection,
            McpServer,
            Price,
            Quota,
            SignIn,
        ):
            things[model._meta.model_name] = model.objects.earliest("pk").pk
        return things | {
            "user": self.owner.pk,
            "agent": Agent.objects.get(slug="agent0").pk,
            "team": Agent.objects.get(slug="team0").pk,
            "group": self.groups[0].pk,
            "sitesettings": 1,
            "word": corpus.WORDS[0],
            "key": ApiKey.objects.issue(self.owner, "Pages", by="owner"),
            "owner_session": _session(self.owner),
            "admin_session": _session(User.objects.create(username="admin", is_staff=True, is_superuser=True)),
        }

    def add_people(self):
        self.owner = User.objects.create(username="owner", is_staff=True)
        self.users = _add(User(username=f"user{n}", email=f"user{n}@example.com") for n in self.some(2000))
        self.groups = _add(Group(name=f"group{n}") for n in self.some(50))
        members = [*zip(self.users, cycle(self.groups)), (self.owner, self.groups[0])]
        _add(User.groups.through(user=user, group=group) for user, group in members)
        invitations = _add(Invitation(digest=uuid4().hex, note=f"Guest {n}") for n in self.some(2000))
        _add(Invitation.groups.through(invitation=row, group=self.pick(self.groups)) for row in invitations)
        owners = [self.owner for _ in self.some(99)] + self.users
        _add(ApiKey(owner=owner, name="Laptop", digest=uuid4().hex, ending="abcd") for owner in owners)

    def add_catalog(self, model_url):
        tables = [(SERVICE, n) for n in self.some(10)] + [(AGENT, n) for n in self.some(80)]
        catalog = tomllib.loads("".join(text.replace("N", str(n)) for text, n in tables).replace("URL", model_url))
        for agent in catalog["agents"].values():
            agent["tools"] = [{"use": "mcp", "server": f"server{n}", "names": [f"tool{n}"]} for n in self.some(3)]
            agent["middleware"] = [{"use": "fallback", "backend": f"backend{n}", "model": "a"} for n in self.some(2)]
            agent["providers"] = [{"use": "knowledge", "collection": f"collection{n}"} for n in self.some(2)]
        catalog["agents"]["plain"] = PLAIN
        members = ["plain", *(f"agent{n}" for n in self.some(4))]
        team = {"members": members, "mode": "moderated", "moderator": "plain"}
        catalog["teams"] = {f"team{n}": team for n in self.some(20)}
        ample = {"period": "month", "messages": 10**9}
        catalog["quotas"] = {f"quota{n}": {"group": f"group{n}", **ample} for n in self.some(50)}
        document.apply(catalog | {"site": {}})
        Agent.objects.filter(mode="").update(picture=PICTURE)

    def add_calls(self):
        prices, agents = Prices(), self.some(80)

        def posting(at, user):
            slug = f"agent{self.pick(agents[: self.pick(agents) + 1])}"
            call = Call(at=at, user_id=user.pk, asked=slug, agent=slug, backend="backend0", model="large")
            call.source, call.purpose, call.outcome, call.first_token_ms = "chat", "reply", "complete", 500
            call.is_message = call.is_turn = True
            return ledger.Posting(call, Usage(4000, 400), prices)

        for times in batched(self.over_a_year(200_000), 2000, strict=False):
            ledger.post([posting(at, self.pick(self.users) if n % 20 else self.owner) for n, at in enumerate(times)])
        ledger.post([posting(self.now, self.owner)])

    def add_records(self):
        changes = [["email", "old@example.com", "new@example.com"], ["groups", None, '["group0"]']]
        _add(
            Event(at=at, actor="admin", action="changed", subject=f"users.{self.pick(self.users)}", changes=changes)
            for at in self.over_a_year(50_000)
        )
        first, *others = Collection.objects.all()
        _add(
            Document(collection=collection, name=f"notes/{n}.txt", file=self.file, state="ready", passages=20)
            for collection, count in [(first, 5000), *((other, 100) for other in others)]
            for n in self.some(count)
        )

    def add_conversations(self):
        agent = Agent.objects.get(slug="plain")
        folders = _add(Folder(owner=self.owner, name=f"Folder {n}") for n in self.some(30))
        places = [
            *({} for _ in self.some(2000)),
            *({"folder": self.pick(folders)} for _ in self.some(700)),
            *({"place": Place.ARCHIVED} for _ in self.some(280)),
            *({"place": Place.PINNED} for _ in self.some(20)),
        ]
        owned = [{"owner": self.owner, **place} for place in places]
        owned += [{"owner": self.pick(self.users)} for _ in self.some(17_000)]
        self.talks = [
            Conversation(title=f"{corpus.WORDS[0]} {corpus.words(4)}", agent=agent, seq=1, **fields) for fields in owned
        ]
        texts = [(Text(f"{corpus.WORDS[0]} {text}"),) for _ in range(50) for text in (corpus.words(20), corpus.reply())]
        turns = []
        for talk in self.talks:
            for n, parts in enumerate(islice(cycle(texts), 2 * len(self.some(5 if turns else 500)))):
                message = Message("plain", parts, "assistant") if n % 2 else Message("user", parts, "user")
                turns.append(Turn.after(talk.leaf, talk, message, "complete"))
                talk.leaf = turns[-1]
        _add(self.talks)
        longest, pieces = self.talks[0], Pieces()
        digest = pieces.add('{"model":"small"}')
        pieces.save(longest.pk)
        longest.leaf.trace = msgspec.json.encode([Row("model", "small", 0, 0, 1, sent=digest)]).decode()
        _add(turns)
        # A search reads only its owner's part of the index.
        for some in batched((turn for turn in turns if turn.conversation.owner == self.owner), 100, strict=False):
            index.add(index.entries(self.owner.pk, some))
        self.add_thumbs([talk.leaf for talk in self.talks[::2]])
        turn_ids = {"question": turns[0].pk, "reply": longest.leaf_id}
        return {"conversation": longest.pk, "digest": digest, "folder": folders[0].pk, **turn_ids}

    def add_thumbs(self, replies):
        thumbs = _add(Feedback(turn=reply, agent="agent0", backend="backend0", rating="up") for reply in replies)
        for days, some in enumerate(batched(thumbs, len(thumbs) // 365 + 1, strict=False)):
            Feedback.objects.filter(pk__in=[thumb.pk for thumb in some]).update(given_at=self.now - timedelta(days))

    def add_belongings(self):
        owner, talks, issuer = self.owner, self.talks, SignIn.objects.all()[0].settings["issuer"]
        share, *_ = _add(Share(conversation=talks[n], leaf=talks[n].leaf, title="Shared") for n in self.some(300))
        file = Attachment.objects.create(owner=owner, conversation=talks[0], file=self.file, name="a.txt")
        jobs = _add(Import(owner=user, name="export.zip", state="done") for user in [owner] * len(self.some(5)))
        _add(Import(owner=user, name="export.zip", state="done") for user in self.users)
        _add(Note(job=job, conversation=talks[n], text="A file is missing.") for job in jobs for n in self.some(500))
        _add(SocialAccount(user=user, provider=issuer, uid=user.pk) for user in [owner, *self.users])
        return {
            "share": share.pk,
            "attachment": file.pk,
            "signed": share.signer.sign(str(file.pk)),
            "import": jobs[0].pk,
            "prompt": _add(Prompt(owner=owner, name=f"prompt{n}", text=corpus.reply()) for n in self.some(400))[0].pk,
            "memory": _add(Memory(owner=owner, text=corpus.words(12)) for _ in self.some(400))[0].pk,
        }


def _add(rows):
    rows = list(rows)
    return type(rows[0])._default_manager.bulk_create(rows, 2000)


def _session(user):
    (client := Client()).force_login(user)
    return client.cookies["sessionid"].value
