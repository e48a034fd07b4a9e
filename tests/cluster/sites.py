"""A site in either of its shapes: one node on SQLite, or two with everything that they share."""

import secrets
import ssl
import sys
from contextlib import ExitStack

import httpx2
import trustme

from tests.cluster.servers import Minio, Nginx, Postgres, Redis
from tests.site import PROJECT, Person, Site, free_port

MANAGE = (sys.executable, PROJECT / "manage.py")


class Single(ExitStack):
    tls = postgres = redis = None

    def __init__(self, folder, catalog, command=MANAGE):
        super().__init__()
        self.nodes = [node := Site(folder, command, DATABASE_URL="")]
        self.callback(node.kill)
        node.apply(catalog)
        self.url = node.start().url


class Cluster(ExitStack):
    def __init__(self, folder, catalog):
        super().__init__()
        try:
            self._start(folder, catalog)
        except BaseException:
            self.close()
            raise

    def _start(self, folder, catalog):
        self.postgres, self.redis, self.minio = (self.run(kind()) for kind in (Postgres, Redis, Minio))
        (authority := trustme.CA()).cert_pem.write_to_path(folder / "ca.pem")
        self.certificate, self.tls = folder / "site.pem", ssl.create_default_context(cafile=folder / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.certificate)
        self.url = f"https://127.0.0.1:{(port := free_port())}"
        self.env = {
            "PARLEY_URL": self.url,
            "PARLEY_SECRET_KEY": secrets.token_urlsafe(50),
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "STORAGE_URL": self.minio.url,
            "SSL_CERT_FILE": str(folder / "ca.pem"),
        }
        self.nodes = []
        for name in ("one", "two"):  # They begin together, on an empty database.
            (folder / name).mkdir()
            self.nodes.append(node := Site(folder / name, **self.env))
            self.callback(node.kill)
            node.port = free_port()
            node.launch()
        for node in self.nodes:
            node.listening()
        self.nodes[0].apply(catalog)
        self.nginx = self.run(Nginx(port, self.nodes, self.certificate))
        self._http = self.enter_context(httpx2.Client(trust_env=False, timeout=60, verify=self.tls))

    def run(self, server):
        self.callback(server.remove)
        return server.start()

    def request(self, method, path, **options):
        """Through the proxy."""
        self._http.cookies.clear()
        return self._http.request(method, self.url + path, **options)

    def person(self, admin=False):
        """The same person at the proxy, and at each node."""
        one = self.nodes[0].person(admin)
        return [Person(site, one.id, one.name, one.session) for site in (self, *self.nodes)]
