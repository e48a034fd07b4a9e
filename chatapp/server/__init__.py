"""Daphne, without those of its defaults that let one client stall or exhaust the process, or a restart cut a reply.

Importing this package installs Twisted's reactor, so only `serve` does.
"""

import sys

from twisted.internet import asyncioreactor

if sys.platform != "win32":
    import resource
    from contextlib import suppress

    import uvloop

    asyncioreactor.install(uvloop.new_event_loop())  # type: ignore[no-untyped-call]  # Daphne keeps one that is there.
    with suppress(ValueError):  # The usual soft limit is 1,024 files, and every page has a socket.
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
