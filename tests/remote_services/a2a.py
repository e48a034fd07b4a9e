"""An agent on the A2A SDK's own server. Unless a test has scripted it, it says how many messages it has heard."""

import asyncio
import socket
import threading
import time
from collections import deque


class A2AServer:
    def __init__(self, *, streaming=True, binding="JSONRPC", version="1.0", advertised=None):
        self.contexts, self.messages, self.headers = {}, [], []
        self.scripts, self.cancelled = deque(), threading.Event()
        self._card = {"streaming": streaming, "binding": binding, "version": version, "advertised": advertised}
        self.port, self.refusal, self.pause = 0, None, 0
        self._start()

    def will(self, script):
        """An async function of the task's `TaskUpdater`."""
        self.scripts.append(script)

    @property
    def heard(self):
        return list(self.contexts.values())

    def restart(self):
        """It forgets its tasks."""
        self.close()
        self._start()

    def close(self):
        self._server.should_exit = True
        self._thread.join()

    async def execute(self, context, queue):
        from a2a.helpers import new_task_from_user_message
        from a2a.server.tasks import TaskUpdater
        from a2a.types import Part

        self.messages.append(context.message)
        (heard := self.contexts.setdefault(context.context_id, [])).append(context.get_user_input())
        await asyncio.sleep(self.pause)
        if not context.current_task:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(queue, context.task_id, context.context_id)
        await updater.start_work()
        if self.scripts:
            return await self.scripts.popleft()(updater)
        await updater.add_artifact([Part(text=f"Heard {len(heard)}.")])
        return await updater.complete()

    async def cancel(self, context, queue):
        from a2a.server.tasks import TaskUpdater

        self.cancelled.set()
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()

    def _start(self):
        import uvicorn
        from starlette.responses import Response

        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        app = self._app(**self._card)

        async def noting(scope, receive, send):
            self.headers.append({name.decode(): value.decode() for name, value in scope["headers"]})
            await (Response(status_code=self.refusal) if self.refusal else app)(scope, receive, send)

        config = uvicorn.Config(
            noting, lifespan="off", log_config=None, timeout_graceful_shutdown=0.1, interface="asgi3"
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=asyncio.run, args=[self._server.serve([listener])], daemon=True)
        self._thread.start()
        while not self._server.started:
            time.sleep(0.005)

    def _app(self, streaming, binding, version, advertised):
        from a2a import types
        from a2a.server import routes
        from a2a.server.request_handlers import DefaultRequestHandler
        from a2a.server.tasks import InMemoryTaskStore
        from starlette.applications import Starlette

        interface = types.AgentInterface(
            url=f"{advertised or self.url}/a2a", protocol_binding=binding, protocol_version=version
        )
        card = types.AgentCard(
            name="Counter",
            description="It counts.",
            version="1",
            supported_interfaces=[interface],
            capabilities=types.AgentCapabilities(streaming=streaming),
            skills=[types.AgentSkill(id="count", name="Counting", description="Counts.", tags=["test"])],
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
        )
        handler, old = DefaultRequestHandler(self, InMemoryTaskStore(), card), version == "0.3"
        if binding == "JSONRPC":
            served = routes.create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=old)
        else:
            served = routes.create_rest_routes(handler, path_prefix="/a2a")
        return Starlette(routes=[*routes.create_agent_card_routes(card), *served])
