"""A site with a million model calls. Linux only: `python -m tests.benchmarks.ledger [CALLS] [DAYS]`."""

import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.size import gaps_in_a_reply, mebibytes, smoothness
from tests.model_service import ModelService
from tests.server.socket_client import Client
from tests.site import CATALOG, Site

SEED = """
import random
from datetime import timedelta
from django.utils import timezone
from agents import Message, Usage
from chatapp.usage import ledger
from chatapp.usage.prices import Prices

pick, prices, now = random.Random(1), Prices(), timezone.now()
users = User.objects.bulk_create(User(username=f"user{{number}}") for number in range(2000))
groups = Group.objects.bulk_create(Group(name=f"group{{number}}") for number in range(20))
User.groups.through.objects.bulk_create(User.groups.through(user=user, group=pick.choice(groups)) for user in users)
for start in range(0, {calls}, 2000):
    postings = []
    for number in range(start, start + 2000):
        agent, user = min(int(pick.expovariate(0.4)), 11), pick.choice(users)
        call = Call(at=now - timedelta({days} * (1 - number / {calls})), user=user, source="chat", purpose="reply")
        call.asked = call.agent = f"agent{{agent}}"
        call.backend, call.model = ["lab", "cloud", "gpu"][agent % 3], "large"
        call.is_message = call.is_turn = True
        call.outcome, call.first_token_ms = "complete" if pick.random() < 0.98 else "timeout", pick.randrange(200, 2000)
        postings.append(ledger.Posting(call, Usage(pick.randrange(9000), pick.randrange(900)), prices))
    ledger.post(postings)
talks = Conversation.objects.bulk_create(Conversation(owner=pick.choice(users)) for _ in range({calls} // 100))
turns = Turn.objects.bulk_create(Turn.after(None, talk, Message("agent0"), "complete") for talk in talks)
Feedback.objects.bulk_create(Feedback(turn=turn, agent="agent0", backend="lab", rating="up") for turn in turns)
"""
OLD_TALKS = """
from agents import Message, Text
from chatapp.conversations.search import index
from tests.benchmarks import corpus

Conversation.objects.update(active_at="2000-01-01T00:00Z")
for talk in Conversation.objects.all():
    turns = [None]
    for role in ("user", "assistant") * 5:
        turns.append(Turn.after(turns[-1], talk, Message(role, (Text(corpus.words(40)),), role), "complete"))
    index.add(index.entries(talk.owner_id, Turn.objects.bulk_create(turns[1:])))
"""
LEFT = """
SELECT 1 FROM conversations_conversation WHERE active_at < '2001'
UNION ALL SELECT 1 FROM usage_call WHERE at < date('now', '-32 days') LIMIT 1
"""
BUDGET = "prices.lab.large = { input = 3, output = 15 }\n"
QUOTA = 'quotas.site = { period = "month", cost = 1000000 }'


def timed(step):
    began = time.perf_counter()
    step()
    return time.perf_counter() - began


def beside_a_reply(name, step, person, model):
    gaps = []
    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(timed, step)
        while not work.done():
            gaps += gaps_in_a_reply(person, model)
    print(f"{name}: {work.result():.0f} s. Gaps in a live reply: {smoothness(gaps)}")


def wait_for_retention(site):
    with closing(sqlite3.connect(site.data / "parley.sqlite3")) as database:
        while database.execute(LEFT).fetchall():
            time.sleep(1)


def time_turn(name, person):
    with (client := Client(person)).socket:
        print(
            f"{name}: {median(timed(lambda: (client.send(), client.until_the_end())) for _ in range(31)) * 1000:.1f} ms"
        )


def main(calls="1000000", days="365"):
    model = ModelService()
    with TemporaryDirectory() as folder, TemporaryDirectory() as other:
        site = Site(Path(folder))
        site.apply(BUDGET + CATALOG.format(url=model.url))
        site.shell(SEED.format(calls=int(calls), days=int(days)))
        try:
            admin, person = site.start().person(admin=True), site.person()

            def page(path, method="GET", **options):
                return lambda: admin.request(method, path, **options).status_code < 400 or sys.exit(path)

            for query in (
                "days=7",
                "days=30",
                "days=365",
                "days=365&agent=agent0",
                "days=365&user=7",
                "days=365&group=5",
            ):
                times = [timed(page(f"/admin/?{query}")) * 1000 for _ in range(7)]
                print(f"Front page, {query}: median {median(times):.0f} ms, first {times[0]:.0f} ms")
            for name, step in {
                "Own usage": page("/settings/usage/"),
                "Prices": page("/admin/catalog/price/"),
                "Saving a user": page("/admin/auth/user/7/change/", "POST", data={"username": "renamed"}),
            }.items():
                print(f"{name}: {median(timed(step) for _ in range(7)) * 1000:.0f} ms")
            time_turn("A turn", person)
            site.apply(QUOTA)
            time_turn("A turn under the site's quota", person)
            print(f"Gaps in a live reply: {smoothness(gaps_in_a_reply(person, model))}")
            beside_a_reply("CSV of all", page("/admin/usage.csv?days=365"), person, model)
            print(f"The server then has {mebibytes(site.pid)} MiB")
            beside_a_reply("Backup", lambda: site.manage("backup", "site.zip"), person, model)
            seconds = timed(lambda: Site(Path(other)).manage("restore", site.folder / "site.zip"))
            print(f"Restore of {(site.folder / 'site.zip').stat().st_size / 1e6:.0f} MB: {seconds:.0f} s")
            site.shell(OLD_TALKS)
            site.apply("site = { keep_conversations_days = 30, keep_usage_days = 31 }")
            site.kill()  # Retention is applied at the start.
            site.start()
            beside_a_reply("Retention", lambda: wait_for_retention(site), person, model)
        finally:
            site.kill()
            model.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
