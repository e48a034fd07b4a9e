"""Open WebUI's entry: how it is started, and what its page sends and receives."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from drivers import PASSWORD, SocketIODriver, Turn, new_id
from servers import Server
from upstream import MODEL
from websockets.asyncio.client import ClientConnection


def make_server(venv: Path, port: int, cwd: Path, api: str) -> Server:
    (cwd / "static").mkdir()
    off = "VERSION_UPDATE_CHECK OLLAMA_API COMMUNITY_SHARING TITLE_GENERATION TAGS_GENERATION FOLLOW_UP_GENERATION"
    env = {f"ENABLE_{name}": "false" for name in off.split()}
    # OLLAMA_BASE_URL must be set: without it, start-up probes Ollama's ports even with that API off.
    env |= dict.fromkeys(("OPENAI_API_BASE_URL", "RAG_OPENAI_API_BASE_URL", "OLLAMA_BASE_URL"), api)
    env |= {"OFFLINE_MODE": "true", "ANONYMIZED_TELEMETRY": "false", "DO_NOT_TRACK": "true"}
    env |= {"OPENAI_API_KEY": "mock", "RAG_EMBEDDING_ENGINE": "openai", "BYPASS_MODEL_ACCESS_CONTROL": "true"}
    env |= {"DATA_DIR": str(cwd), "STATIC_DIR": str(cwd / "static"), "WEBUI_SECRET_KEY": secrets.token_hex()}
    command = [str(venv / "bin/open-webui"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    return Server(command, port, "/health", cwd, env)


class OpenWebUI(SocketIODriver):
    """Open WebUI 0.12, following a trace of its browser client. The first POST creates the chat."""

    admin_tokens: ClassVar[dict[str, str]] = {}
    chat_id: str | None = None
    parent_id: str | None = None

    def __init__(self, base: str, user: int) -> None:
        super().__init__(base, user)
        self.pending: set[asyncio.Task[Any]] = set()

    def background(self, work: Coroutine[Any, Any, Any]) -> None:
        self.pending.add(asyncio.create_task(work))

    async def turn(self, prompt: str) -> Turn:
        turn = await super().turn(prompt)
        while self.pending:  # What the browser does after a reply costs the server, but not the reader's time.
            await self.pending.pop()
        return turn

    async def close(self) -> None:
        for task in self.pending:
            task.cancel()
        await asyncio.gather(*self.pending, return_exceptions=True)
        await super().close()

    async def connect(self) -> None:
        account = {"name": "Bench", "email": self.email, "password": PASSWORD}
        if self.base not in self.admin_tokens:  # the first account becomes the administrator
            admin = await self.request("POST", "/api/v1/auths/signup", json={**account, "email": "admin@example.com"})
            self.admin_tokens[self.base] = admin["token"]
        as_admin = {"Authorization": f"Bearer {self.admin_tokens[self.base]}"}
        await self.request("POST", "/api/v1/auths/add", json={**account, "role": "user"}, headers=as_admin)
        self.user = await self.request("POST", "/api/v1/auths/signin", json=account)
        self.http.headers["Authorization"] = f"Bearer {self.user['token']}"
        self.model = (await self.request("GET", "/api/models"))["data"][0]
        await self.open_socket({"token": self.user["token"]})
        await self.emit("user-join", {"auth": {"token": self.user["token"]}})

    def login_script(self) -> str:
        return f"localStorage.token = {json.dumps(self.user['token'])}"

    async def pong(self, ws: ClientConnection) -> None:
        await super().pong(ws)
        await self.emit("heartbeat", {})  # every 25 s here, every 30 s in the browser

    def refetch(self, *paths: str) -> None:
        for path in paths:
            self.background(self.request("GET", f"/api/v1/{path}"))

    async def chat_event(self, kind: str) -> None:
        await self.emit("events:chat", {"chat_id": self.chat_id, "data": {"type": kind}})

    async def exchange(self, prompt: str) -> AsyncIterator[str]:
        question, reply, is_new = new_id(), new_id(), self.chat_id is None
        message = {"id": question, "parentId": self.parent_id, "childrenIds": [reply], "role": "user"}
        body = {
            "stream": True,
            "model": MODEL,
            "model_item": self.model,
            "params": {"model_controls": {}},
            "tool_ids": [],
            "tool_servers": [],
            "features": {"image_generation": False, "code_interpreter": False, "web_search": False, "memory": True},
            "variables": {"{{USER_NAME}}": "Bench", "{{USER_LANGUAGE}}": "en-US"},
            "session_id": self.sid,
            "chat_id": self.chat_id,
            "id": reply,
            "message_ids": [{"model_id": MODEL, "message_id": reply, "modelIdx": 0}],
            "parent_id": self.parent_id,
            "user_message": {**message, "content": prompt, "timestamp": int(time.time()), "models": [MODEL]},
            "background_tasks": {"follow_up_generation": False},
        }
        posted = await self.request("POST", "/api/chat/completions", json=body)
        self.parent_id = reply
        if is_new:
            self.chat_id = posted["chat_id"]
            await self.chat_event("join")
            self.refetch(f"chats/{self.chat_id}")
        while True:
            name, event, *_ = await self.event()
            if name != "events" or event.get("shared") or event.get("message_id") not in (question, reply):
                continue
            match event["data"]:
                case {"type": "response:completion", "data": {"type": "response.output_text.delta", "delta": piece}}:
                    yield piece
                case {"data": {"error": error}}:
                    raise RuntimeError(str(error))
                case {"type": "chat:list"}:
                    self.refetch("chats/?page=1", "chats/pinned")
                case {"type": "chat:active", "data": {"active": True}}:
                    self.refetch("folders/", "folders/shared")
                case {"type": "chat:completion", "data": {"done": True}}:
                    self.refetch("chats/?page=1")
                    self.background(self.mark_read())
                    return

    async def mark_read(self) -> None:
        with suppress(TimeoutError):  # the reply is already complete; a browser would not wait for this
            async with asyncio.timeout(30):
                while (await self.event())[1]["data"]["type"] != "chat:active":
                    pass
                await self.chat_event("last_read_at")
                while "last_read_at" not in (await self.event())[1]["data"]["data"]:
                    pass

    async def seed(self, count: int) -> str:
        """Continue in a new chat of `count` messages (20-word questions, 100-word answers); return its path."""
        ids = [new_id() for _ in range(count)]
        messages: dict[str, dict[str, Any]] = {}
        for i, key in enumerate(ids):
            text = f"message{i}. " + "lorem " * (99 if i % 2 else 19)
            links = {"id": key, "parentId": ids[i - 1] if i else None, "childrenIds": ids[i + 1 : i + 2]}
            messages[key] = {**links, "role": "user", "content": text, "timestamp": int(time.time()) - count + i}
            if i % 2:
                item = {"type": "message", "id": f"msg_{i}", "status": "completed", "role": "assistant"}
                output = [{**item, "content": [{"type": "output_text", "text": text}]}]
                messages[key].update(role="assistant", model=MODEL, done=True, output=output)
        chat = {"title": "Seeded", "models": [MODEL], "history": {"currentId": ids[-1], "messages": messages}}
        self.chat_id = (await self.request("POST", "/api/v1/chats/new", json={"chat": chat}))["id"]
        self.parent_id = ids[-1]
        await self.chat_event("join")
        return f"/c/{self.chat_id}"


PEER = (make_server, OpenWebUI)
