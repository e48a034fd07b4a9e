import pytest
from hypothesis import settings

from agents import Agent
from agents.connectors.openai_chat import OpenAIChat
from tests.mcp_server import HttpServer
from tests.model_service import ModelService
from tests.site import CATALOG, SHOP, Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
    assert "Traceback" not in shared_site.log[before:]


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory, model_service):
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
    assert "Traceback" not in shared_shop.log


@pytest.fixture
def new_site(tmp_path, model):
    """A site on which no command has run yet, for tests that set it up, restart it or kill it."""
    site = Site(tmp_path)
    yield site
    site.kill()
