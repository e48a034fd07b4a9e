"""What the pages saw, held against what is stored."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field

from tests.cluster.faults.view import WORD

STORED = """
import json
print(json.dumps([[str(t.pk), t.message.role, t.status, t.message.text] for t in Turn.objects.all()]))
"""


@dataclass
class Evidence:
    accepted: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    shown: dict = field(default_factory=dict)
    """The most words that any page had of each turn."""
    altered: set = field(default_factory=set)
    views: list = field(default_factory=list)
    """Pairs of a page's view and a fresh load."""
    stuck: list = field(default_factory=list)
    allowed: set = field(default_factory=set)
    paid: list = field(default_factory=list)
    strays: set = field(default_factory=set)
    stored: list = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    log: str = ""
    frames: int = 0

    def see(self, turn):
        shorter, self.shown[turn.id] = sorted([self.shown.get(turn.id, []), turn.words], key=len)
        if self.shown[turn.id][: len(shorter)] != shorter:
            self.altered.add(turn.id)

    def read_stored(self, node):
        self.stored = json.loads(node.shell(STORED))

    def violations(self):
        """Each broken promise, with its cases."""
        texts = {pk: text for pk, _, _, text in self.stored}
        copies = Counter(text for _, role, _, text in self.stored if role == "user")
        sent, refused = ([c for c in each if c["type"] == "send"] for each in (self.accepted, self.refused))
        found = {
            "message not stored exactly once": [
                *(c["text"] for c in sent if texts.get(c["id"]) != c["text"] or copies[c["text"]] != 1),
                *(c["id"] for c in self.accepted if c["type"] == "retry" and c["id"] not in texts),
                *(c["text"] for c in refused if copies[c["text"]]),
            ],
            "shown word not stored": [
                *(pk for pk, words in self.shown.items() if WORD.findall(texts.get(pk, ""))[: len(words)] != words),
                *self.altered,
            ],
            "view unlike a fresh load": [pair for pair in self.views if pair[0] != pair[1]],
            "left streaming": [pk for pk, _, status, _ in self.stored if status == "streaming"],
            "stuck": self.stuck,
            "tool ran twice": [amount for amount, runs in Counter(self.paid).items() if runs > 1],
            "tool ran unapproved": sorted(set(self.paid) - self.allowed),
            "another's event": sorted(self.strays),
            "words or keys in a log": WORD.findall(self.log)
            + re.findall(r"mcp-secret|lab-secret|bucket\W+secret", self.log),
            "unforeseen error": re.findall(
                r'^(?:Traceback|.*"level": "error", "logger": "(?:chatapp|agents|daphne|asyncio)).*', self.log, re.M
            ),
        }
        return {promise: cases for promise, cases in found.items() if cases}

    def summary(self):
        return {
            "faults": self.faults.total(),
            **self.faults,
            **Counter(command["type"] for command in self.accepted),
            "refused": len(self.refused),
            "words shown": sum(map(len, self.shown.values())),
            "frames": self.frames,
            "views compared": len(self.views),
            "tool runs": len(self.paid),
            **Counter(status for _, role, status, _ in self.stored if role == "assistant"),
        }
