import pytest

from tests.cluster.sites import Cluster
from tests.mcp_server import HttpServer
from tests.server.conftest import connect  # noqa: F401
from tests.site import CATALOG, OFFICE, SHOP


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory, model_service):
    shop = HttpServer(folder := tmp_path_factory.mktemp("cluster")).start()
    try:
        with Cluster(folder, (CATALOG + OFFICE).format(url=model_service.url) + SHOP.format(url=shop.url)) as cluster:
            cluster.shop = shop
            yield cluster
    finally:
        shop.kill()


@pytest.fixture
def cluster(shared_cluster, model):
    return shared_cluster
