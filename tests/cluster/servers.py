"""PostgreSQL, Redis, MinIO and the proxies, each on a loopback port."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import boto3
import psycopg
from botocore.config import Config

from tests.site import PROJECT, eventually, free_port, listens

PROGRAMS = PROJECT / ".tools/cluster"
NGINX = """
daemon off;
user root;  # Its default group is not on Debian. Anyone but root stays who they are.
master_process off;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    {site}
}}
"""


class Server:
    user = process = None

    def __init__(self, port=None):
        self.port, self.env = port or free_port(), {}
        self.folder = Path(tempfile.mkdtemp(prefix="parley-cluster-"))

    def start(self):
        with (self.folder / "log").open("a") as log:
            options = {"cwd": self.folder, "env": self.env, "user": self.user, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command, **options)
        eventually(lambda: self.process.poll() is not None or self.answers(), timeout=60)
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def answers(self):
        return listens(self.port)

    def stop(self, number=signal.SIGKILL):
        if self.process:
            self.process.send_signal(number)
            self.process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None  # It refuses to run as root.

    def __init__(self, *options):
        super().__init__()
        self.env = {"LC_ALL": "C"}  # On macOS it does not start without a locale.
        shutil.chown(self.folder, self.user or os.geteuid())
        programs = self._programs()
        initdb = [
            programs / "initdb",
            *["-D", "data", "-U", "parley", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
        ]
        subprocess.run(initdb, cwd=self.folder, user=self.user, env=self.env, check=True, stdout=subprocess.DEVNULL)
        self.command = [programs / "postgres", *f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder}".split()]
        self.command += options
        self.url = f"postgres://parley@127.0.0.1:{self.port}/postgres"

    @staticmethod
    def _programs():
        """Debian's come first, for another user may not be let into the checkout."""
        if debian := max(Path("/usr/lib/postgresql").glob("*/bin"), default=None):
            return debian
        if (PROGRAMS / "bin/initdb").exists():
            return PROGRAMS / "bin"
        return Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self, number=signal.SIGQUIT):
        """By default as in a crash."""
        super().stop(number)


class Redis(Server):
    def __init__(self):
        super().__init__()
        self.command = [PROGRAMS / "bin/redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}"


class Minio(Server):
    def __init__(self):
        super().__init__()
        self.command = [PROGRAMS / "bin/minio", "server", "--address", f"127.0.0.1:{self.port}", "data"]
        self.env = {"MINIO_ROOT_USER": "parley", "MINIO_ROOT_PASSWORD": "bucket/secret", "HOME": str(self.folder)}
        self.env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "PATH": os.defpath}
        self.url = f"http://parley:bucket%2Fsecret@127.0.0.1:{self.port}/files/site"
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{self.port}",
            aws_access_key_id="parley",
            aws_secret_access_key="bucket/secret",
            config=Config(proxies={}, retries={"total_max_attempts": 1}),
        )

    def answers(self):
        try:
            return self.client.list_buckets()["Buckets"] or self.client.create_bucket(Bucket="files")
        except Exception:
            return False

    @property
    def names(self):
        return {item["Key"] for item in self.client.list_objects_v2(Bucket="files").get("Contents", ())}


class Nginx(Server):
    """With the very file that the docs offer."""

    def __init__(self, port, nodes, certificate, without=()):
        super().__init__(port)
        site = (PROJECT / "deploy/nginx.conf").read_text()
        for old, new in {
            "listen 80;": f"listen 127.0.0.1:{free_port()};",
            "listen 443": f"listen 127.0.0.1:{port}",
            "127.0.0.1:8001": f"127.0.0.1:{nodes[0].port}",
            "127.0.0.1:8002": f"127.0.0.1:{nodes[1].port}",
            "/etc/ssl/parley/fullchain.pem": str(certificate),
            "/etc/ssl/parley/privkey.pem": str(certificate),
        }.items():
            assert old in site
            site = site.replace(old, new)
        lines = [line for line in site.splitlines() if not any(word in line for word in without)]
        (self.folder / "nginx.conf").write_text(NGINX.format(site="\n".join(lines)))
        self.command = [PROGRAMS / "sbin/nginx", "-e", "stderr", "-p", self.folder, "-c", self.folder / "nginx.conf"]


class Caddy(Server):
    """The same, but with a certificate that it need not fetch."""

    def __init__(self, port, nodes, certificate):
        super().__init__(port)
        site = (PROJECT / "deploy/Caddyfile").read_text()
        site = site.replace("\treverse_proxy", f"bind 127.0.0.1\ntls {certificate} {certificate}\nreverse_proxy")
        (self.folder / "Caddyfile").write_text(site.replace("\tlog", "admin off\nauto_https off\nlog"))
        self.command = [PROGRAMS / "bin/caddy", "run"]
        self.env = {"HOME": str(self.folder), "PARLEY_URL": f"https://127.0.0.1:{port}"}
        self.env["PARLEY_NODES"] = " ".join(f"127.0.0.1:{node.port}" for node in nodes)
