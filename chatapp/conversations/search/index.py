"""The full-text index: FTS5 on SQLite, kept by triggers, and GIN on PostgreSQL.

Each term is tagged with its owner, so that a search reads nobody else's part of the index.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from django.db import connection
from django.db.models.expressions import RawSQL

from agents import File, Image, Message
from agents.cuts import safe_end
from chatapp.conversations.models import SearchEntry, Turn
from chatapp.conversations.search import terms

MAX_MATCHES = 4000
PIECE = 20_000  # A pattern holds the GIL for as long as it runs.
TERMS_PER_ENTRY = 5000  # PostgreSQL takes 1 MB of them.
PAGES_PER_SLICE = 100

_TABLE = SearchEntry._meta.db_table


def tag(owner_id: int) -> str:
    return f"{owner_id}x"


def text_of(message: Message) -> str:
    """What is searched: what was said and the names of files, but no thoughts or tool traffic."""
    return "\n".join([message.text, *(part.name for part in message.parts if isinstance(part, Image | File))])


def entries(owner_id: int, turns: Iterable[Turn]) -> list[tuple[object, ...]]:
    """The rows for `add`. Making them needs no database, so a long job does it outside its transaction."""
    rows: list[tuple[object, ...]] = []
    for turn in turns:
        found = list(dict.fromkeys(chain.from_iterable(map(terms.of, _pieces(text_of(turn.message))))))
        key, time = _key(turn), round(turn.message.time.timestamp() * 1000)
        shares = (found[start : start + TERMS_PER_ENTRY] for start in range(0, len(found), TERMS_PER_ENTRY))
        rows += [(owner_id, key, time, terms.line(share, tag(owner_id))) for share in shares]
    return rows


def add(rows: Sequence[tuple[object, ...]], replacing: Sequence[Turn] = ()) -> None:
    """This is plain SQL because it runs for every reply, and the ORM would cost several times the work itself."""
    with connection.cursor() as cursor:
        for turn in replacing:
            cursor.execute(f"DELETE FROM {_TABLE} WHERE turn_id = %s", [_key(turn)])
        if rows:
            values = ", ".join(["(%s, %s, %s, %s)"] * len(rows))  # FTS5 writes a segment for each statement.
            insert = f"INSERT INTO {_TABLE} (owner_id, turn_id, time, terms) VALUES {values}"
            cursor.execute(insert, list(chain.from_iterable(rows)))  # type: ignore[arg-type]


def matching(owner_id: int, wanted: Iterable[terms.Term], needles: Sequence[str]) -> RawSQL:
    """The ids of entries that hold all these terms and needles. Those have only letters, so none needs escaping."""
    checks = " AND terms LIKE %s" * len(needles)
    if connection.vendor == "sqlite":
        query = " ".join(f'"{tag(owner_id)}{text}"{"*" * is_prefix}' for text, is_prefix in wanted)
        select = f"SELECT rowid FROM search_terms WHERE search_terms MATCH %s{checks} ORDER BY rowid DESC"
    else:
        query = " & ".join(f"'{tag(owner_id)}{text}'{':*' * is_prefix}" for text, is_prefix in wanted)
        found = f"SELECT id FROM {_TABLE} WHERE array_to_tsvector(string_to_array(btrim(terms), ' ')) @@ %s::tsquery"
        # Seeing the limit, the planner would hope to do better without the index.
        select = f"WITH found AS MATERIALIZED ({found}{checks}) SELECT id FROM found"
    return RawSQL(f"{select} LIMIT {MAX_MATCHES}", [query, *(f"%{needle}%" for needle in needles)])


def compact_some() -> bool:
    """FTS5 only marks a term as deleted, until all its segments are merged into one. False once they are."""
    if connection.vendor != "sqlite":
        return False
    with connection.cursor() as cursor:
        # A positive count carries on with a merge that has begun. A negative one begins to merge everything.
        for pages in (PAGES_PER_SLICE, -PAGES_PER_SLICE):
            before = connection.connection.total_changes
            cursor.execute("INSERT INTO search_terms (search_terms, rank) VALUES ('merge', %s)", [pages])
            if connection.connection.total_changes - before > 1:
                return True
    return False


def _key(turn: Turn) -> str:
    return str(turn.pk.hex)  # SQLite stores it so, and PostgreSQL reads it.


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start + PIECE < len(text):
        end = safe_end(text, start + PIECE, start)
        yield text[start : end + terms.MAX_LENGTH]  # The cut may fall inside a word.
        start = end
    yield text[start:]
