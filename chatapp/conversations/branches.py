"""Finding the way through a conversation's tree. Nothing here recurses, since a branch may be thousands deep."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from agents.teams.team import BESIDE, SEAT
from chatapp.conversations.models import Conversation, Status, Turn

PAGE_SIZE = 30
PAGE_CHARACTERS = 500_000


class BusyError(Exception):
    """A live reply is always at the end of the shown branch, so no other can be shown until it has ended."""


def levels(conversation_id: UUID, first: int, last: int | None = None) -> QuerySet[Turn]:
    """The turns of every branch between these depths, parents before children and siblings oldest first."""
    turns = Turn.objects.filter(conversation=conversation_id, depth__gte=first).order_by("depth", "position", "id")
    return turns if last is None else turns.filter(depth__lte=last)


def up_to(turn: Turn) -> list[Turn]:
    """The last screenful of the branch that ends with this turn, oldest first. It holds this very object."""
    nearby = _for_page(levels(turn.conversation_id, turn.depth - PAGE_SIZE + 1, turn.depth))
    stored = nearby.get(turn.pk, turn)
    turn.versions, turn.rating = stored.versions, stored.rating
    return _screenful(_upwards(turn, nearby))[::-1]


def abreast(leaf: Turn) -> list[Turn]:
    """The replies that a team wrote side by side with this one, in their order, or else this one alone."""
    if not (group := leaf.message.metadata.get(BESIDE)):
        return [leaf]
    siblings = _for_page(levels(leaf.conversation_id, leaf.depth, leaf.depth).filter(parent=leaf.parent_id))
    columns = [
        leaf if turn == leaf else turn for turn in siblings.values() if turn.message.metadata.get(BESIDE) == group
    ]
    return sorted(columns, key=lambda turn: turn.message.metadata.get(SEAT, {}).get("turn", 0))


def prefer(column: Turn) -> None:
    """Make the one that a conversation goes on from the newest version, which is where `end_of` turns."""
    later = levels(column.conversation_id, column.depth, column.depth).filter(
        parent=column.parent_id, position__gt=column.position
    )
    column.position += later.update(position=F("position") - 1)
    Turn.objects.filter(pk=column.pk).update(position=column.position)


def is_live(leaf: Turn | None) -> bool:
    return leaf is not None and any(turn.status == Status.STREAMING for turn in abreast(leaf))


def onwards(conversation_id: UUID, last: UUID | None, depth: int) -> list[Turn]:
    """A screenful, from this depth on, of the branch that ends with `last`."""
    ids = _path(conversation_id, last, depth)[:PAGE_SIZE]
    nearby = _for_page(levels(conversation_id, depth, depth + len(ids) - 1))
    return _screenful(nearby[pk] for pk in ids if pk in nearby)


def branch(turn: Turn) -> list[Turn]:
    """The whole branch that ends with this turn."""
    stored = {row.pk: row for row in levels(turn.conversation_id, 0, turn.depth).defer("trace")}
    return _upwards(turn, stored)[::-1]


def show(turn: Turn) -> bool:
    """Make the shown branch pass through this turn. False if it did so already."""
    conversation = Conversation.objects.get(pk=turn.conversation_id)
    if turn.pk in _path(conversation.pk, conversation.leaf_id, turn.depth)[:1]:
        return False
    with transaction.atomic():
        conversation = Conversation.objects.select_for_update().get(pk=turn.conversation_id)
        if is_live(conversation.leaf):
            raise BusyError
        conversation.change(leaf_id=end_of(turn), seq=conversation.seq + 1)
    return True


def end_of(turn: Turn) -> UUID:
    """Where this turn's branch ends, by the newest version at each fork."""
    newest_child = dict(levels(turn.conversation_id, turn.depth + 1).values_list("parent", "id"))
    leaf_id: UUID = turn.pk
    while leaf_id in newest_child:
        leaf_id = newest_child[leaf_id]
    return leaf_id


def as_newest(turns: list[Turn]) -> list[Turn]:
    """Make unsaved turns of one parent the newest of its children."""
    first = turns[0]
    older = list(
        levels(first.conversation_id, first.depth, first.depth)
        .filter(parent=first.parent_id)
        .values_list("id", flat=True)
    )
    for position, turn in enumerate(turns, len(older)):
        turn.position, turn.versions = position, [*older, *(turn.pk for turn in turns)]
    return turns


def _upwards(turn: Turn, among: dict[UUID, Turn]) -> list[Turn]:
    turns = [turn]
    while turns[-1].parent_id in among:
        turns.append(among[turns[-1].parent_id])
    return turns


def _path(conversation_id: UUID, last: UUID | None, depth: int) -> list[UUID]:
    parents = dict(levels(conversation_id, depth).values_list("id", "parent"))
    ids = []
    while last in parents:
        ids.append(last)
        last = parents[last]
    return ids[::-1]


def _for_page(rows: QuerySet[Turn]) -> dict[UUID, Turn]:
    turns = {turn.pk: turn for turn in rows.defer("trace").annotate(rating=F("feedback__rating"))}  # type: ignore[no-redef]
    families: dict[UUID | None, list[UUID]] = defaultdict(list)
    for turn in turns.values():
        families[turn.parent_id].append(turn.pk)
        turn.versions = families[turn.parent_id]
    return dict(turns)


def _screenful(turns: Iterable[Turn]) -> list[Turn]:
    """Fewer if they are long, but at least two."""
    taken: list[Turn] = []
    characters = 0
    for turn in turns:
        if characters >= PAGE_CHARACTERS and len(taken) > 1:
            break
        taken.append(turn)
        characters += sum(len(getattr(part, "text", "")) for part in turn.message.parts)
    return taken
