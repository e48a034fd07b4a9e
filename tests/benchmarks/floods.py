"""One person who floods load.py's own site for 10 s, and comes back when dropped. It prints the refusals."""

import asyncio
import json
import sys
import time
from collections import Counter
from contextlib import suppress
from statistics import median
from uuid import uuid4

import aiohttp
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

SECONDS = 10


def command(kind, **fields):
    return json.dumps({"type": kind, "conversation": str(uuid4()), **fields})


def message(text):
    return command("send", id=str(uuid4()), agent="mock", text=text)


def on_sockets(count, make):
    async def send_on(socket):
        with suppress(ConnectionClosed):
            while True:
                await socket.send(make())
                await asyncio.sleep(0)

    async def attempt(url, headers, http):
        try:
            socket = await connect(f"ws{url[4:]}/socket", origin=url, additional_headers=headers, proxy=None)
        except InvalidStatus as error:
            return f"handshake {error.response.status_code}"
        sending = asyncio.create_task(send_on(socket))
        try:
            while (frame := json.loads(await socket.recv()))["type"] != "later":
                pass
            return frame["message"]
        except ConnectionClosed as closed:
            return closed.rcvd.reason if closed.rcvd else "closed"
        finally:
            sending.cancel()
            socket.transport.abort()

    return count, attempt


def uploads(count, size):
    async def attempt(url, headers, http):
        async def body():
            for _ in range(size // 2**20):
                yield bytes(2**20)

        with suppress(aiohttp.ClientError):
            announced = {**headers, "Content-Length": str(size)}
            async with http.post(f"{url}/attachments/?name=a.png", data=body(), headers=announced) as response:
                return f"{response.status} {(await response.text())[:70]}"
        return "closed"

    return count, attempt


KINDS = {
    "commands": on_sockets(4, lambda: command("follow", seq=0)),
    "messages": on_sockets(4, lambda: message("tokens=400 rate=50")),
    "junk frames": on_sockets(4, lambda: b"\xff{"),
    "messages of 4 MB": on_sockets(4, lambda: message("word " * 790_000)),
    "uploads of 50 MB": uploads(20, 50 * 2**20),
    "uploads of 5 GB": uploads(4, 5 * 2**30),
}


async def main(kind, url, headers):
    (count, attempt), answers, waits = KINDS[kind], Counter(), []

    async def again_and_again(http):
        while True:
            began = time.perf_counter()
            answers[await attempt(url, json.loads(headers), http)] += 1
            waits.append(time.perf_counter() - began)

    print(flush=True)
    async with aiohttp.ClientSession() as http:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(again_and_again(http) for _ in range(count))), SECONDS)
    print(f"Refused after a median of {median(waits) * 1000:.0f} ms: {dict(answers)}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
