"""The faults. Each method is one, and returns when what it broke has been started again. Linux only."""

import signal
import subprocess
import time
from os import kill

EVERYWHERE = ("kill", "pause", "sigterm", "full_disk", "stall", "reset", "endless", "deaf")
IN_A_CLUSTER = (*EVERYWHERE, "redis", "postgres")


class Injector:
    def __init__(self, site, backend, pages, chance):
        self._site, self._backend, self._pages, self._chance = site, backend, pages, chance

    def kill(self):
        (node := self._chance.choice(self._site.nodes)).kill()
        self._last(0, 2)
        node.start()

    def pause(self):
        """One in three outlasts its leases."""
        kill(pid := self._chance.choice(self._site.nodes).pid, signal.SIGSTOP)
        self._last(*self._chance.choice([(1, 4), (1, 4), (19, 21)]))
        kill(pid, signal.SIGCONT)

    def sigterm(self):
        node = self._chance.choice(self._site.nodes)
        assert node.signal(signal.SIGTERM) == 0
        node.start()

    def redis(self):
        self._site.redis.stop()
        self._last(0, 4)
        self._site.redis.start()

    def postgres(self):
        self._site.postgres.stop(self._chance.choice([signal.SIGINT, signal.SIGQUIT]))
        self._last(0, 4)
        self._site.postgres.start()

    def full_disk(self, and_kill=None):
        """The kernel refuses every write to a file by the process that has the database. A node may then be killed."""
        postgres, node = self._site.postgres, self._site.nodes[0]
        _limit_files(pid := postgres.process.pid if postgres else node.pid, 0, postgres and postgres.user)
        self._last(1, 4)
        if is_killed := and_kill or self._chance.random() < 0.5:
            node.kill()
        if postgres:  # It shuts down when it cannot write its log.
            postgres.stop()
            postgres.start()
        elif not is_killed:
            _limit_files(pid, "unlimited", None)
        if is_killed:
            node.start()

    def full_disk_and_kill(self):
        self.full_disk(and_kill=True)

    def stall(self):
        self._backend.stalled_until = time.monotonic() + self._chance.uniform(2, 8)

    def reset(self):
        self._backend.reset_at = time.monotonic()

    def endless(self):
        self._backend.endless_until = time.monotonic() + 1.5

    def deaf(self):
        for page in self._chance.sample(self._pages, 5):
            page.deaf_until = time.monotonic() + self._chance.uniform(3, 10)

    def _last(self, least, most):
        time.sleep(self._chance.uniform(least, most))


def _limit_files(pid, size, user):
    """As the process's own user, since root in a container may not. A child may have ended meanwhile."""
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    for each in (pid, *children):
        subprocess.run(
            ["prlimit", f"--pid={each}", f"--fsize={size}:"], user=user, check=each == pid, capture_output=True
        )
