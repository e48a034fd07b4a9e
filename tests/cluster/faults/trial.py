"""One trial. The seed fixes the faults and each person's choices, though not how they interleave."""

import asyncio
import time
from contextlib import ExitStack
from random import Random

import aiohttp

from tests.cluster.faults.backend import Backend
from tests.cluster.faults.checker import Evidence
from tests.cluster.faults.injector import Injector
from tests.cluster.faults.page import QUIET, Page
from tests.cluster.faults.people import Chatter
from tests.mcp_server import HttpServer

PEOPLE = 50
CATALOG = """
mcp_servers.shop = {{ transport = "http", url = "{shop}", token = "mcp-secret-token" }}
agents.buyer = {{ backend = "lab", model = "any", tools = [{{ use = "mcp", server = "shop", names = ["pay"] }}] }}
quotas.plenty = {{ period = "day", each = true, messages = 100000 }}

[backends.lab]
connector = "openai-chat"
base_url = "{backend}"
api_key = "lab-secret"
timeout = 5
concurrency = 45
"""


def shuffled(kinds, count, seed):
    chance, faults = Random(seed), []
    while len(faults) < count:
        faults += chance.sample(kinds, len(kinds))
    return faults[:count]


def trial(make_site, folder, faults, seed, *, patience=45):
    """`patience` is how long things have to come right after the last fault."""
    evidence = Evidence()
    with ExitStack() as stack:
        stack.callback((backend := Backend(seed)).close)
        stack.callback((shop := HttpServer(folder).start()).kill)
        site = stack.enter_context(make_site(folder, CATALOG.format(backend=backend.url, shop=shop.url)))
        asyncio.run(_chat(site, backend, site.nodes[0].people(PEOPLE), faults, seed, patience, evidence))
        evidence.read_stored(site.nodes[0])
        evidence.paid, evidence.log = shop.paid, "".join(node.earlier_logs + node.log for node in site.nodes)
    return evidence


async def _chat(site, backend, people, faults, seed, patience, evidence):
    connector = aiohttp.TCPConnector(ssl=site.tls or True, force_close=True, limit=0)
    options = {"timeout": aiohttp.ClientTimeout(QUIET), "cookie_jar": aiohttp.DummyCookieJar()}
    async with aiohttp.ClientSession(site.url, connector=connector, **options) as http, asyncio.TaskGroup() as tasks:
        chatters = []
        for number, person in enumerate(people):
            tabs = [Page(site, http, person, evidence) for _ in range(1 if number % 4 else 2)]
            chatters.append(Chatter(person, tabs, evidence, Random(f"{seed} {number}")))
        pages = [page for chatter in chatters for page in chatter.pages]
        running = [tasks.create_task(page.run()) for page in pages]
        chats = [tasks.create_task(chatter.chat()) for chatter in chatters]

        injector = Injector(site, backend, pages, chance := Random(seed))
        await asyncio.sleep(8)
        for fault in faults:
            await asyncio.to_thread(getattr(injector, fault))
            evidence.faults[fault] += 1
            await asyncio.sleep(chance.uniform(1.5, 4))

        for chatter in chatters:
            chatter.is_done = True
        await asyncio.gather(*(_settle(*pair, patience, evidence) for pair in zip(chatters, chats, strict=True)))
        for task in (*running, *chats):
            task.cancel()


async def _settle(chatter, chat, patience, evidence):
    """Each page is left to come right by itself, before the last message would make it catch up."""
    deadline = time.monotonic() + patience
    if (await asyncio.wait([chat], timeout=patience))[1]:
        evidence.stuck.append(chatter.pages[0].conversation)
        return
    for page in chatter.pages if chatter.pages[0].view.seq else ():
        while (fresh := await page.fresh()) is None or fresh.seq != page.view.seq:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(1)
        evidence.views.append((page.view.looks, fresh and fresh.looks))
    last = asyncio.ensure_future(chatter.have_the_last_word())
    if (await asyncio.wait([last], timeout=patience))[1] or not last.result():
        evidence.stuck.append(chatter.pages[0].conversation)
    last.cancel()
