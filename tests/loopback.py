"""A web server for a fake service, on a thread of its own, so that it also serves tests that block."""

import asyncio
import threading

from aiohttp import web


class Loopback:
    def __init__(self, routes, tls=None):
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        port = asyncio.run_coroutine_threadsafe(self._start(routes, tls), self._loop).result()
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{port}"

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self, routes, tls):
        app = web.Application(client_max_size=100 << 20)
        app.add_routes(routes)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        return self._runner.addresses[0][1]
