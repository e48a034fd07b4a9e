"""Holds every page to its line in `tests.pages`."""

import asyncio
import re
from uuid import uuid4

import httpx2
import pytest
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.db.backends.utils import CursorWrapper
from django.urls import get_resolver, resolve

from chatapp import database
from chatapp.api.application import ROUTES, application
from tests.chatapp.trees import answer
from tests.pages import API, COMPLETION, DOWNLOADS, MODELS, Varies, pages, request_for
from tests.population import populate
from tests.server import routes

sizes = pytest.mark.parametrize("at_most", [1, 3], ids=["one row of each kind", "several"])


@pytest.fixture
def queries(monkeypatch):
    """Those of every thread. Transactions and locks are left out, since they differ between the databases."""
    statements, execute = [], CursorWrapper._execute_with_wrappers

    def noting(cursor, sql, *arguments, **options):
        if re.search(r"\b(FROM|INTO|UPDATE)\b", sql):
            statements.append(sql)
        return execute(cursor, sql, *arguments, **options)

    monkeypatch.setattr(CursorWrapper, "_execute_with_wrappers", noting)
    return statements


def test_the_tables_list_every_page(db, model):
    things = populate(model.url, at_most=1)
    paths = [request_for(line, things)[1].partition("?")[0] for _visitor, line, _queries in pages()]
    listed = {resolve(path).route.replace("^", "") for path in [*paths, *DOWNLOADS]}
    posted = {route for route, (method, *_outcomes) in (routes.PAGES | routes.ADMIN).items() if method != "GET"}
    of_models = tuple(f"admin/{name}/" for name in MODELS)
    usual = {route for route, _row in routes.model_pages() if route.startswith(of_models)}
    assert {route.replace("^", "") for route in set(routes.patterns(get_resolver())) - posted - usual} <= listed
    assert set(MODELS) == {kind._meta.label_lower.replace(".", "/") for kind in admin.site._registry}
    assert {line.partition("/v1/")[2].replace("agent0", "NAME") for line in API} == set(ROUTES)


@sizes
def test_a_page_takes_its_queries_however_many_rows_there_are(db, client, model, queries, at_most):
    things, counted, pinned = populate(model.url, at_most), {}, {}
    for visitor, line, count in pages():
        if at_most > 1 and isinstance(count, Varies):
            continue
        method, path, form = request_for(line, things)
        client.cookies["sessionid"] = things.get(f"{visitor}_session", "none")
        ContentType.objects.clear_cache()  # Or the count would depend on which tests have run.
        queries.clear()
        response = client.post(path, form) if method == "POST" else client.get(path)
        counted[line], pinned[line] = len(queries), count
        assert response.status_code != 403, line
    assert counted == pinned


@sizes
def test_so_does_a_call_of_the_api(transactional_db, model, queries, at_most):
    things = populate(model.url, at_most)
    options = {"base_url": "http://testserver", "headers": {"Authorization": f"Bearer {things['key']}"}}

    async def count(line):
        method, path, _form = request_for(line, things)
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(application), **options) as client:
            for _ in range(2):  # The first call builds the agent, and notes that the key was used today.
                queries.clear()
                (await client.request(method, path, json=COMPLETION)).raise_for_status()
                await database.write(list)  # By now, what it wrote behind is stored.
        return len(queries)

    assert {line: asyncio.run(count(line)) for line in API} == API


@pytest.mark.parametrize("earlier", [1, 20])
def test_and_a_turn_however_long_its_conversation_is(transactional_db, send, model, queries, earlier):
    conversation = uuid4()
    for _ in range(earlier + 1):
        queries.clear()
        opening = send(conversation=conversation)
        accepting = len(queries)
        answer(opening)
    # How often the journal is written depends on the time. The last two queries are `answer`'s own.
    answering = [sql for sql in queries[accepting:-2] if not sql.startswith("INSERT INTO runs_entry")]
    assert (accepting, len(answering)) == (7, 8)
