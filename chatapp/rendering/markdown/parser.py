"""The CommonMark parser, with the extensions that replies use."""

from collections.abc import Iterator

from pyromark import Options, events_with_range
from pyromark.event import Event

OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_TASKLISTS


def outline(source: str) -> Iterator[tuple[Event, int, int]]:
    """The events of the source, each with its start and end, for finding blocks. The text in them is unreliable."""
    # The parser counts bytes. In ASCII those are characters, and no other character shapes a block.
    structure = source.encode("ascii", "replace").decode().replace("<", "?")
    for event, span in events_with_range(structure, options=OPTIONS, merge_text=True):
        yield event, span["start"], span["end"]
