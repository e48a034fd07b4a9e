"""The full-text index: FTS5 on SQLite, kept by triggers, and GIN on PostgreSQL.

Each term is tagged with its owner, so that a search reads nobody else's part of the index.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from django.db import connection
from django.db.models.expressions import RawSQL

from agents import File, Image, Message
from agents.cuts import safe_end
from chatapp import terms
from chatapp.conversations.models import SearchEntry, Turn

MAX_MATCHES = 4000
PIECE = 20_000  # A pattern holds the GIL for as long as it runs.
MAX_TERMS, MAX_BYTES = 50_000, 900_000  # Storing more would hold up live replies, and PostgreSQL takes 1 MB.
PAGES_PER_SLICE = 100

Row = tuple[int, str, int, str]

_TABLE = SearchEntry._meta.db_table


def tag(owner_id: int) -> str:
    return f"{owner_id}x"


def text_of(message: Message) -> str:
    """What is searched: what was said and the names of files, but no thoughts or tool traffic."""
    return "\n".join([message.text, *(part.name for part in message.parts if isinstance(part, Image | File))])


def entries(owner_id: int, turns: Iterable[Turn]) -> list[Row]:
    """The rows for `add`. Making them needs no database, so long texts can be done outside the transaction."""
    rows = []
    for turn in turns:
        found = dict.fromkeys(chain.from_iterable(map(terms.of, _pieces(text_of(turn.message)))))
        line = terms.line(islice(found, MAX_TERMS), tag(owner_id))
        if len(line) * 4 > MAX_BYTES:
            line = line.encode()[:MAX_BYTES].rpartition(b" ")[0].decode() + " "
        # SQLite stores a UUID so, and PostgreSQL reads it.
        rows.append((owner_id, turn.pk.hex, round(turn.message.time.timestamp() * 1000), line))
    return rows


def add(rows: Sequence[Row]) -> None:
    """This is plain SQL because it runs for every reply, and the ORM would cost several times the work itself."""
    if rows:
        values = ", ".join(["(%s, %s, %s, %s)"] * len(rows))  # FTS5 writes a segment for each statement.
        with connection.cursor() as cursor:
            insert = f"INSERT INTO {_TABLE} (owner_id, turn_id, time, terms) VALUES {values} ON CONFLICT DO NOTHING"
            cursor.execute(insert, [value for row in rows for value in row])


def remove(turns: Iterable[Turn]) -> None:
    SearchEntry.objects.filter(turn__in=turns).delete()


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


def compact_some(*, anew: bool = False) -> bool:
    """FTS5 only marks a term as deleted, until all its segments are merged into one. False once that is done.

    Only the first slice begins `anew`: on a busy site, there are always new segments to begin again for.
    """
    if connection.vendor != "sqlite":
        return False
    with connection.cursor() as cursor:
        before, pages = connection.connection.total_changes, -PAGES_PER_SLICE if anew else PAGES_PER_SLICE
        cursor.execute("INSERT INTO search_terms (search_terms, rank) VALUES ('merge', %s)", [pages])
        return bool(connection.connection.total_changes - before > 1)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start + PIECE < len(text):
        end = safe_end(text, start + PIECE, start)
        yield text[start : end + terms.MAX_LENGTH]  # The cut may fall inside a word.
        start = end
    yield text[start:]
