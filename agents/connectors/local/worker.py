"""The child process that runs the models, with a thread for each reply.

It reads pickled `(number, job)` pairs, where no job means "stop that one", and writes `(number, event)` pairs.
"""

import logging
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import IO, Any

from agents.connectors.local.job import Embedding, Failure, Job
from agents.errors import BackendError, Cause
from agents.parts import Text, Update
from agents.updates import Progress

NICENESS = {"questions": 0, "replies": 5, "passages": 15}
PROGRESS_SECONDS = 0.4

Work = Callable[[Any], Generator[Update]]

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, events: IO[bytes], work: Work) -> None:
        self._events, self._work = events, work
        self._writing = threading.Lock()
        self._wanted: set[int] = set()

    def serve(self, orders: IO[bytes]) -> None:
        """Returns when the server has closed the pipe, which it does even by dying."""
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, job = pickle.load(orders)
                if job:
                    self._wanted.add(number)
                    threading.Thread(target=self._answer, args=[number, job], daemon=True).start()
                else:
                    self._wanted.discard(number)

    def _answer(self, number: int, job: Job | Embedding) -> None:
        try:
            self._relay(number, job)
        except BackendError as error:
            self._send(number, Failure(error.cause, error.detail))
        except Exception as error:
            logger.exception("The built-in model failed.")
            self._send(number, Failure(Cause.SETUP, f"{job.model} failed: {error}"))

    def _relay(self, number: int, job: Job | Embedding) -> None:
        shown = time.monotonic()
        with closing(self._work(job)) as updates:
            for update in updates:
                if number not in self._wanted:
                    return
                match update:
                    case Text(""):
                        continue
                    case Progress(fraction=float()) if time.monotonic() - shown < PROGRESS_SECONDS:
                        continue
                    case Progress():
                        shown = time.monotonic()
                self._send(number, update)

    def _send(self, number: int, event: Update | Failure) -> None:
        with self._writing, suppress(BrokenPipeError):
            pickle.dump((number, event), self._events)
            self._events.flush()


def main(trade: str) -> None:
    if sys.platform != "win32":
        os.nice(NICENESS[trade])
    # What a library prints must not end up among the events.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if trade == Job.trade:
        from agents.connectors.local.reply import reply

        work: Work = reply
    else:
        from agents.connectors.local.embedder import embed

        work = embed
    Worker(events, work).serve(sys.stdin.buffer)
    os._exit(0)  # An orderly exit would tear onnxruntime down under the threads that are still inside it.


if __name__ == "__main__":
    main(sys.argv[1])
