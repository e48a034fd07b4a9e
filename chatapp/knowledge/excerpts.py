"""Reading and searching the documents of a conversation. It goes by keywords, and so needs no index and no model."""

from contextlib import suppress
from itertools import chain, zip_longest
from uuid import UUID

from agents import Citation
from chatapp.conversations.models import Attachment
from chatapp.documents import Reading, keywords
from chatapp.knowledge.citations import cited

MATCHES = 12
SAMPLED_AT = (0, 0.5, 0.99, 0.25, 0.75)  # In this order, so that the first few are spread out too.


def texts(files: list[Attachment]) -> dict[UUID, str]:
    return {file.pk: reading.text for file in files if (reading := _reading(file))}


def passages(files: list[Attachment], query: str) -> list[Citation]:
    """Those that match, and among them some from all through each file, for such questions as "What is this about?"."""
    from chatapp.knowledge.ranking import Segment, best

    readings = [(file, reading.passages) for file in reversed(files) if (reading := _reading(file))]
    pairs = [(file, passage) for file, found in readings for passage in found]
    rows = best([Segment([passage.keywords for _file, passage in pairs])], keywords.of(query), b"", MATCHES)
    matches = [pairs[row] for row in rows]
    samples = [(file, found[int(len(found) * at)]) for at in SAMPLED_AT for file, found in readings]
    chosen = dict.fromkeys(filter(None, chain(*zip_longest(matches[::2], matches[1::2], samples))))
    return [cited(passage, file.name, file.get_absolute_url()) for file, passage in chosen]


def _reading(file: Attachment) -> Reading | None:
    """One lost file must not end the conversation for good. It then counts as unread."""
    with suppress(FileNotFoundError), file.reading.open("rb") as stored:
        return Reading.from_bytes(stored.read())
    file.tokens = 0
    return None
