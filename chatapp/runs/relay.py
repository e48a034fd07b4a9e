"""The channel layer of several nodes. Redis only hurries news along: a page that misses some catches up by itself.

So no reply ever waits for Redis, or fails with it. A node's own sockets hear an event at once, and the others' when the
next batch has been through channels_redis.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

from channels_redis.pubsub import RedisPubSubChannelLayer, RedisPubSubLoopLayer
from redis import RedisError

from chatapp.runs.layer import Event, LocalLayer

INTERVAL = 0.1
"""Between batches. Most events have no listener elsewhere, and a publication costs more than a token does."""
PATIENCE = 3

logger = logging.getLogger(__name__)


class RelayedLayer(LocalLayer):
    def __init__(self, url: str, prefix: str) -> None:
        super().__init__()
        self._url, self._prefix, self._node = url, prefix, uuid4().hex
        self._outbox: dict[str, list[Event]] = defaultdict(list)
        self._due, self._is_relaying, self._is_lost = asyncio.Event(), False, False
        self._link: tuple[Any, str] | None = None
        self._joined: set[str] = set()

    async def group_add(self, group: str, channel: str) -> None:
        await super().group_add(group, channel)
        with suppress(RedisError, OSError, RuntimeError):  # The last is for a link that is closing. The next one joins.
            await self._join(group)

    async def group_send(self, group: str, message: Event) -> None:
        await super().group_send(group, message)
        if self._link:
            self._outbox[group].append(message)
            self._due.set()
        elif not self._is_relaying:  # In a command or a worker.
            with suppress(RedisError, OSError):
                async with self._redis() as redis, asyncio.timeout(PATIENCE):
                    await redis.group_send(group, self._batch(group, [message]))

    async def relay(self) -> None:
        self._is_relaying = True
        try:
            async with self._redis() as redis:
                await self._exchange(redis)
        except* (RedisError, OSError) as errors:
            if not self._is_lost:
                logger.warning("Redis is lost, so other nodes hear of changes late: %s", errors.exceptions[0])
            self._is_lost = True

    async def sent(self) -> None:
        if self._link:
            await self._send_batch(self._link[0])

    async def echo(self) -> None:
        """Returns once a message has gone through Redis and come back."""
        async with self._redis() as redis:
            await redis.send(channel := await redis.new_channel(), {})
            await redis.receive(channel)

    @asynccontextmanager
    async def _redis(self) -> AsyncIterator[Any]:
        """Its other layer stores each message in Redis, and takes several commands for it."""
        hosts = [{"address": self._url, "socket_connect_timeout": PATIENCE, "socket_timeout": PATIENCE}]
        redis = RedisPubSubLoopLayer(hosts, prefix=self._prefix, channel_layer=RedisPubSubChannelLayer())
        try:
            yield redis
        finally:
            with suppress(RedisError, OSError):
                await redis.flush()

    async def _exchange(self, redis: Any) -> None:
        async with asyncio.timeout(PATIENCE):
            self._link = redis, await redis.new_channel()
        try:
            if self._is_lost:
                logger.info("Redis is back.")
            self._is_lost = False
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listen(*self._link))
                tasks.create_task(self._speak(*self._link))
        finally:
            self._link, self._joined = None, set()
            self._outbox.clear()

    async def _listen(self, redis: Any, channel: str) -> None:
        """A connection can die without a word, so each node keeps sending itself one."""
        while True:
            async with asyncio.timeout(3 * PATIENCE):
                batch = await redis.receive(channel)
            for message in batch["messages"] if batch["node"] != self._node else ():
                await super().group_send(batch["group"], message)

    async def _speak(self, redis: Any, channel: str) -> None:
        clock, beat = asyncio.get_running_loop().time, 0.0
        while True:
            self._due.clear()
            for group in self._groups.keys() - self._joined:
                await self._join(group)
            await self._send_batch(redis)
            if clock() > beat:
                await redis.send(channel, self._batch("", []))
                beat = clock() + 1
                for group in self._joined - self._groups.keys():
                    if group not in self._groups:
                        self._joined.discard(group)
                        await redis.group_discard(group, channel)
            await asyncio.sleep(INTERVAL)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), 1)

    async def _join(self, group: str) -> None:
        if (link := self._link) and group not in self._joined:
            async with asyncio.timeout(PATIENCE):
                await link[0].group_add(group, link[1])
            if link is self._link:
                self._joined.add(group)

    async def _send_batch(self, redis: Any) -> None:
        outbox, self._outbox = self._outbox, defaultdict(list)
        for group, messages in outbox.items():
            await redis.group_send(group, self._batch(group, messages))

    def _batch(self, group: str, messages: list[Event]) -> Event:
        return {"node": self._node, "group": group, "messages": messages}
