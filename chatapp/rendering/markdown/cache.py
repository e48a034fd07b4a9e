"""A cache bounded by memory. `functools.lru_cache` counts entries, and these differ in size a thousandfold."""

from collections import OrderedDict
from collections.abc import Callable
from functools import wraps
from sys import getsizeof
from threading import Lock


def remembered(megabytes: int) -> Callable[[Callable[..., str]], Callable[..., str]]:
    """Keep the most recently used results of a function from strings to a string. Threads may share it."""

    def decorate(function: Callable[..., str]) -> Callable[..., str]:
        results: OrderedDict[tuple[str, ...], str] = OrderedDict()
        room = megabytes * 2**20
        lock = Lock()

        @wraps(function)
        def recall(*arguments: str) -> str:
            nonlocal room
            with lock:
                if arguments in results:
                    results.move_to_end(arguments)
                    return results[arguments]
            result = function(*arguments)
            with lock:
                if arguments not in results:
                    results[arguments] = result
                    room -= _size(arguments, result)
                while room < 0:
                    room += _size(*results.popitem(last=False))
            return result

        return recall

    return decorate


def _size(arguments: tuple[str, ...], result: str) -> int:
    return sum(map(getsizeof, (arguments, *arguments, result)))
