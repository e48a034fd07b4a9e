"""What a query finds: conversations by their titles, and then messages, the newest first."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils.safestring import SafeString

from chatapp import terms
from chatapp.conversations.models import Conversation, Place, SearchEntry, Turn
from chatapp.conversations.search import index
from chatapp.conversations.search.snippets import Marker

PAGE_SIZE = 20
MAX_TITLES = 10
MAX_CHARACTERS = 200
MAX_TERMS = 16
NEWEST = 5000
SAMPLE = 200
CHECK_COST = 50  # Of reading one entry, against passing over one in the index.


@dataclass(frozen=True)
class Result:
    conversation: Conversation
    title: SafeString
    time: datetime
    turn: UUID | None = None
    snippet: SafeString | None = None


def search(user: User, query: str, offset: int = 0) -> tuple[list[Result], bool]:
    """A page of results, and whether there is another. Every word has to be in the same title or message."""
    words = terms.words(query[:MAX_CHARACTERS])
    if not (wanted := list(dict.fromkeys(term for word in words for term in terms.wanted(word)))[:MAX_TERMS]):
        return [], False
    marker = Marker(words)
    results = [] if offset else [Result(c, marker.whole(c.title), c.active_at) for c in _titled(user, wanted)]
    ids = _turn_ids(user, wanted, offset)
    turns = Turn.objects.select_related("conversation").defer("trace").in_bulk(ids[:PAGE_SIZE])
    for turn in filter(None, map(turns.get, ids[:PAGE_SIZE])):
        conversation = turn.conversation
        if conversation.owner_id != user.pk or conversation.is_deleted:
            continue
        if snippet := marker.snippet(index.text_of(turn.message)):
            results.append(Result(conversation, marker.whole(conversation.title), turn.message.time, turn.pk, snippet))
    return results, len(ids) > PAGE_SIZE


def _titled(user: User, wanted: list[terms.Term]) -> list[Conversation]:
    found = user.conversations.filter(*(Q(title_terms__contains=terms.needle(term)) for term in wanted))
    return list(found.exclude(place=Place.TEMPORARY).order_by("-active_at")[:MAX_TITLES])


def _turn_ids(user: User, wanted: list[terms.Term], offset: int) -> list[UUID]:
    """An index is slow to put a common word's matches in order, but such a word fills a page from the newest alone."""
    entries = SearchEntry.objects.order_by("-time", "-id").values_list("turn", flat=True)
    page = slice(offset, offset + PAGE_SIZE + 1)
    own, needles = entries.filter(owner=user), {term: terms.needle(term, index.tag(user.pk)) for term in wanted}
    holds_all = [Q(terms__contains=needle) for needle in needles.values()]
    if len(ids := list(entries.filter(*holds_all, pk__in=own.values("pk")[:NEWEST])[page])) > PAGE_SIZE:
        return ids
    rarest = _rarest(needles, list(own.values_list("terms", flat=True)[:SAMPLE]))
    others = [needle for term, needle in needles.items() if term not in rarest]
    return list(entries.filter(pk__in=index.matching(user.pk, rarest, others))[page])


def _rarest(needles: dict[terms.Term, str], sample: list[str]) -> list[terms.Term]:
    """The terms worth looking up. For one such as "the", that costs more than checking what the others leave."""
    shares = {term: sum(needle in line for line in sample) / SAMPLE for term, needle in needles.items()}
    rarest: list[terms.Term] = []
    share = 1.0
    for term in sorted(shares, key=shares.__getitem__):
        if not rarest or shares[term] <= share * (1 - shares[term]) * CHECK_COST:
            rarest.append(term)
            share *= shares[term]
    return rarest
