import tomllib
from uuid import uuid4

import pytest
from django.core.cache import cache

from chatapp.catalog import document
from chatapp.conversations import fresh
from chatapp.runs.journal import journal
from chatapp.runs.opening import open_run
from chatapp.runs.protocol import Send
from tests.site import CATALOG, CREW, PASSWORD


@pytest.fixture(autouse=True)
def _forget_rate_limits():
    cache.clear()


@pytest.fixture(autouse=True)
def _own_journal():
    """A test's event loop may end with timers still due."""
    journal.__init__()
    fresh._kept.clear()


@pytest.fixture
def catalog(db, model):
    document.apply(tomllib.loads(CATALOG.format(url=model.url)))


@pytest.fixture
def teams(catalog):
    document.apply(tomllib.loads(CREW))


@pytest.fixture
def ann(django_user_model):
    return django_user_model.objects.create_user("ann", "ann@example.com", PASSWORD)


@pytest.fixture
def bob(django_user_model):
    return django_user_model.objects.create_user("bob", "", PASSWORD)


@pytest.fixture
def send(catalog, ann):
    """Accepts a message as the server does, but starts nothing to answer it."""

    def send(text="Hi", *, user=ann, **fields):
        return open_run(
            user, Send(**{"id": uuid4(), "conversation": uuid4(), "agent": "helper", "text": text, **fields})
        )

    return send
