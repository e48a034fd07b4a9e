"""A conversation between its export and the database, and the way from a product's nodes to a tree of turns."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from agents import Part
from agents.messages import Role
from chatapp.conversations.models import Place, Status

MAX_COPIED = 1_000_000


@dataclass
class Node:
    """One message of an export. A file in it has its bytes, or the URL `attachment:` and its id in the bundle."""

    id: str
    parent: str | None
    role: Role = "assistant"
    parts: list[Part] = field(default_factory=list)
    time: datetime | None = None
    status: Status = Status.COMPLETE
    name: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    feedback: dict[str, str] | None = None


@dataclass
class Chat:
    product: str
    id: str
    title: str
    turns: list[Node]
    """Parents before their children, and siblings oldest first."""
    leaf: str | None
    active_at: datetime | None = None
    place: Place = Place.LISTED
    losses: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were left out."""
    # Only Parley's own exports have these.
    folder: str = ""
    agent: str = ""
    origin: str = ""


def arranged(nodes: list[Node], current: str | None, began: datetime | None = None) -> tuple[list[Node], str | None]:
    """The turns that these nodes make, and the leaf of the branch that passes through `current`.

    Nodes without content are left out. The steps of one reply, such as its thoughts and its text, become one turn.
    """
    children: dict[str | None, list[Node]] = defaultdict(list)
    stands_for: dict[str | None, Node | None] = {None: None}
    for node in _parents_first(nodes):
        parent = stands_for[node.parent]
        if not node.parts and node.status == Status.COMPLETE:
            stands_for[node.id] = parent
            continue
        node.time = node.time or (parent.time if parent else began)
        children[parent.id if parent else None].append(node)
        stands_for[node.id] = node

    turn_of: dict[str, Node] = {}
    turns = list(_merged(children, turn_of))
    if not turns:
        return [], None
    shown = stands_for.get(current)
    leaf = turn_of[shown.id] if shown else max(reversed(turns), key=_moment)
    newest_child = {turn.parent: turn for turn in turns}
    while leaf.id in newest_child:
        leaf = newest_child[leaf.id]
    return turns, leaf.id


def _merged(children: dict[str | None, list[Node]], turn_of: dict[str, Node]) -> Iterator[Node]:
    """A turn is named after its first step, which stays the same in a later export where the reply has gone on.

    Where a reply forks between its steps, each version gets a copy of those that they share.
    """

    def goes_on(node: Node) -> bool:
        return {node.role, *(child.role for child in children[node.id])} == {"assistant"} and bool(children[node.id])

    room = MAX_COPIED
    # Each is a turn's parent, the node that names it, and its steps so far.
    waiting: list[tuple[str | None, Node, list[Node]]] = [(None, n, [n]) for n in _oldest_first(children[None])[::-1]]
    while waiting:
        parent, first, steps = waiting.pop()
        while goes_on(steps[-1]) and len(children[steps[-1].id]) == 1:
            steps += children[steps[-1].id]
        following, parts = _oldest_first(children[steps[-1].id]), [part for step in steps for part in step.parts]
        if goes_on(steps[-1]) and (room := room - len(repr(parts)) * len(following)) >= 0:
            waiting += [(parent, first if n is following[0] else n, [*steps, n]) for n in following[::-1]]
            continue
        metadata = {key: value for step in steps for key, value in step.metadata.items() if value}
        yield (turn := replace(steps[-1], id=first.id, parent=parent, time=first.time, parts=parts, metadata=metadata))
        for step in steps:
            turn_of.setdefault(step.id, turn)
        waiting += [(turn.id, node, [node]) for node in following[::-1]]


def when(value: object) -> datetime | None:
    """A time as any of the products writes it: ISO 8601, or seconds or milliseconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        if isinstance(value, int | float) and value > 0:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    return None


def _parents_first(nodes: list[Node]) -> Iterator[Node]:
    """A node whose parent is absent, or is its own descendant, becomes a root. One whose id is taken gets another."""
    by_id: dict[str, Node] = {}
    for number, node in enumerate(nodes):
        if node.id in by_id:
            node.id = f"{node.id} {number}"
        by_id[node.id] = node
    done: set[str] = set()
    for node in nodes:
        line: dict[str, Node] = {}
        while node.id not in done:
            line[node.id] = node
            if node.parent is None or node.parent not in by_id or node.parent in line:
                node.parent = None
                break
            node = by_id[node.parent]
        done.update(line)
        yield from reversed(line.values())


def _oldest_first(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=_moment)


def _moment(node: Node) -> float:
    return node.time.timestamp() if node.time else 0
