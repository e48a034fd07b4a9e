"""The server's end of the worker process.

Importing and loading a model hold the GIL for seconds, so models live in a child process. Two daemon threads tend
its pipes, which ties it to no event loop and lets the server exit at any time.
"""

import asyncio
import itertools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

from agents.connectors.local.job import Embedding, Failure, Job
from agents.errors import BackendError, Cause
from agents.parts import Update
from agents.pipeline import Stream
from agents.translation import translatable as _
from agents.updates import Finish, Progress

IDLE_SECONDS = 600.0

ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

Listener = Callable[[Update | Failure], object]

_lock = threading.Lock()
_workers: dict[str, WorkerProcess] = {}
_numbers = itertools.count()


async def run(job: Job | Embedding) -> Stream:
    """The job's updates. Closing the stream stops the job."""
    loop = asyncio.get_running_loop()
    inbox: asyncio.Queue[Update | Failure] = asyncio.Queue()
    with _lock:
        if not (worker := _workers.get(job.trade)) or worker.retired:
            worker = _workers[job.trade] = WorkerProcess(job.trade)
            inbox.put_nowait(Progress(_("Starting the built-in model")))
        number = worker.submit(job, lambda event: loop.call_soon_threadsafe(inbox.put_nowait, event))
    try:
        while not isinstance(event := await inbox.get(), Failure):
            yield event
            if isinstance(event, Finish):
                return
        raise BackendError(event.cause, event.detail)
    finally:
        worker.withdraw(number)


class WorkerProcess:
    """A running worker. It ends when its input is closed: after an idle spell, or with the server."""

    def __init__(self, trade: str) -> None:
        self.retired = False
        self._listeners: dict[int, Listener] = {}
        self._outbox: SimpleQueue[tuple[int, Job | Embedding | None]] = SimpleQueue()
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", trade],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl+C is for the server, which may want to finish its replies first.
        )
        threading.Thread(target=self._send, args=[self._child.stdin], daemon=True).start()
        threading.Thread(target=self._receive, args=[self._child.stdout], daemon=True).start()

    @property
    def pid(self) -> int:
        return self._child.pid

    def submit(self, job: Job | Embedding, listener: Listener) -> int:
        number = next(_numbers)
        self._listeners[number] = listener
        self._outbox.put((number, job))
        return number

    def withdraw(self, number: int) -> None:
        del self._listeners[number]
        self._outbox.put((number, None))

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # `_receive` reports a worker that has died.
            while not self.retired:
                try:
                    pickle.dump(self._outbox.get(timeout=IDLE_SECONDS), pipe)
                    pipe.flush()
                except Empty:
                    with _lock:
                        self.retired = self.retired or not self._listeners

    def _receive(self, pipe: IO[bytes]) -> None:
        with suppress(EOFError, pickle.UnpicklingError), pipe:
            while True:
                self._deliver(*pickle.load(pipe))
        with _lock:
            self.retired = True
        failure = Failure(Cause.UNAVAILABLE, f"The built-in model's process ended with status {self._child.wait()}.")
        for number in list(self._listeners):
            self._deliver(number, failure)

    def _deliver(self, number: int, event: Update | Failure) -> None:
        if listener := self._listeners.get(number):
            with suppress(RuntimeError):  # Its event loop has closed.
                listener(event)
