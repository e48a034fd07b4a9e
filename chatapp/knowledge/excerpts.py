"""Reading and searching the documents of a conversation. It goes by keywords, and so needs no index and no model."""

from contextlib import suppress
from uuid import UUID

from agents import Citation
from chatapp.conversations.models import Attachment
from chatapp.documents import Reading, keywords
from chatapp.knowledge.citations import cited

MATCHES, SAMPLES = 12, 6


def texts(files: list[Attachment]) -> dict[UUID, str]:
    return {file.pk: reading.text for file in files if (reading := _reading(file))}


def passages(files: list[Attachment], query: str) -> list[Citation]:
    """Those that match, and then some from all through the newest file, for questions such as "What is this about?"."""
    from chatapp.knowledge.ranking import Segment, best

    readings = [(file, reading) for file in files if (reading := _reading(file))]
    pairs = [(file, passage) for file, reading in readings for passage in reading.passages]
    rows = best([Segment([passage.keywords for _file, passage in pairs])], keywords.of(query), b"", MATCHES)
    newest = len(readings[-1][1].passages) if readings else 0
    rows += range(len(pairs) - newest, len(pairs), newest // SAMPLES + 1)
    return [
        cited(passage, file.name, file.get_absolute_url())
        for file, passage in map(pairs.__getitem__, dict.fromkeys(rows))
    ]


def _reading(file: Attachment) -> Reading | None:
    """One lost file must not end the conversation for good. It then counts as unread."""
    with suppress(FileNotFoundError), file.reading.open("rb") as stored:
        return Reading.from_bytes(stored.read())
    file.tokens = 0
    return None
