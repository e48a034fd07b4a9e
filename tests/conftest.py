import gc
import os

import pytest
from hypothesis import settings

from agents import Agent
from agents.connectors.openai_chat import OpenAIChat
from agents.middleware.retry import Retry
from tests.backends import BACKENDS
from tests.model_service import ModelService
from tests.remote_services.a2a import A2AServer
from tests.remote_services.entra import Entra
from tests.remote_services.studio import Studio
from tests.site import CATALOG, CREW, OFFICE, SHOP, Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return os.process_cpu_count() + 1  # One of them is usually waiting for a lease, a poll or a paced reply.


def pytest_collection_finish():
    gc.freeze()  # Every SDK is loaded by now, and each full collection would go through them all again.


@pytest.fixture(scope="session")
def model_service():
    service = ModelService()
    yield service
    service.close()


@pytest.fixture
def model(model_service):
    model_service.reset()
    return model_service


@pytest.fixture
def new_agent(model):
    """Makes agents named Ann that talk to the model service."""
    connector = OpenAIChat(base_url=model.url)
    return lambda **fields: Agent(**{"connector": connector, "model": "large", "name": "ann", **fields})


@pytest.fixture(params=BACKENDS, ids=str)
def backend(request):
    return request.param


@pytest.fixture
def any_agent(backend, model):
    """Makes agents named Ann on each connector in turn, that do not retry."""
    defaults = {"model": "large", "name": "ann", "vision": True, "chat_middleware": [Retry(attempts=1)]}
    return lambda **fields: Agent(**{"connector": backend.connector(model), **defaults, **fields})


@pytest.fixture(scope="session")
def shared_entra(tmp_path_factory):
    service = Entra(tmp_path_factory.mktemp("entra"))
    yield service
    service.close()


@pytest.fixture
def entra(shared_entra, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", shared_entra.certificate)
    shared_entra.reset()
    return shared_entra


@pytest.fixture(scope="session")
def identity_provider():
    from tests.identity_provider import IdentityProvider

    yield (provider := IdentityProvider())
    provider.close()


@pytest.fixture
def studio():
    service = Studio()
    yield service
    service.close()


@pytest.fixture
def a2a():
    server = A2AServer()
    yield server
    server.close()


@pytest.fixture(scope="session")
def shared_site(tmp_path_factory, model_service):
    site = Site(tmp_path_factory.mktemp("site"))
    site.apply(CATALOG.format(url=model_service.url))
    yield site.start()
    site.kill()


@pytest.fixture
def site(shared_site, model):
    """A running site with three agents. Each test has people of its own on it."""
    before = len(shared_site.log)
    yield shared_site
    assert "traceback" not in shared_site.log[before:].lower()


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory, model_service):
    from tests.mcp_server import HttpServer  # Not in the environment of Semantic Kernel.

    site = Site(folder := tmp_path_factory.mktemp("shop"))
    site.mcp = HttpServer(folder).start()
    site.apply(CATALOG.format(url=model_service.url) + SHOP.format(url=site.mcp.url))
    yield site.start()
    site.kill()
    site.mcp.kill()


@pytest.fixture
def shop(shared_shop, model):
    """A running site whose agent `shopper` has tools, some of them on the MCP server `shop.mcp`."""
    shared_shop.mcp.record.write_text("")
    yield shared_shop
    assert "traceback" not in shared_shop.log.lower()


@pytest.fixture(scope="session")
def shared_crew(tmp_path_factory, model_service):
    site = Site(tmp_path_factory.mktemp("crew"))
    site.apply((CATALOG + OFFICE).format(url=model_service.url) + CREW)
    yield site.start()
    site.kill()


@pytest.fixture
def crew(shared_crew, model):
    """A running site with a team of each mode, and agents that have a memory, a collection, a queue and a quota."""
    yield shared_crew
    assert "traceback" not in shared_crew.log.lower()


@pytest.fixture
def new_site(tmp_path, model):
    """A site on which no command has run yet, for tests that set it up, restart it or kill it."""
    site = Site(tmp_path)
    yield site
    site.kill()
