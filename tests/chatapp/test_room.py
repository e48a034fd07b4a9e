"""The module is loaded by its path, since its package would install Twisted's reactor."""

import runpy

from tests.site import PROJECT

MEGABYTE = 1_000_000


def test_when_everyones_room_is_full_the_oldest_unfinished_body_gives_way():
    share, crowded_out = runpy.run_path(str(PROJECT / "chatapp/server/room.py"))["Share"], []
    shares = [share(b"%d" % number, lambda number=number: crowded_out.append(number)) for number in range(18)]
    shares[0].arrived()
    for each in shares:
        each.grow(60 * MEGABYTE, 60 * MEGABYTE)
    assert crowded_out == [1, 2]
