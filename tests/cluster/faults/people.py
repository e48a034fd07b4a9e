"""Someone who chats, stops, edits, approves and reconnects, and may have a second tab open."""

import asyncio
import time
from itertools import count
from uuid import uuid4

MAX_TURNS = 24  # A fresh load has the last 30.


class Chatter:
    def __init__(self, person, pages, evidence, chance):
        self.pages, self._person, self._evidence, self._chance = pages, person, evidence, chance
        self._numbers, self.is_done = count(), False
        for page in pages[1:]:
            page.open(pages[0].conversation)

    async def chat(self):
        page, chance = self.pages[0], self._chance
        while True:
            await asyncio.sleep(chance.uniform(0.5, 5))
            if self.is_done:
                return
            await self._compare()
            self._act()
            if chance.random() < 0.2:  # Soon enough that the answer may be lost.
                await asyncio.sleep(chance.uniform(0, 0.3))
                page.drop()
            await self._wait(chance.uniform(0, 2) if chance.random() < 0.15 else 12)

    async def have_the_last_word(self):
        """Whether the conversation goes on."""
        self._ask(page := self.pages[0], "")
        question = page.pending["id"]
        await self._wait(30)
        return [(turn.id == question, turn.status) for turn in page.view.turns[-2:]] == [
            (1, "complete"),
            (0, "complete"),
        ]

    def _act(self):
        page, chance = self.pages[0], self._chance
        turns, kind = page.view.turns, chance.choices(["ask", "pay", "edit", "retry"], [5, 3, 1, 1])[0]
        if turns and turns[-1].asks and chance.random() < 0.9:
            allow = chance.random() < 0.8
            for tab in self.pages:  # In both tabs at once.
                if not tab.pending:
                    tab.command("decide", turn=turns[-1].id, call=turns[-1].asks[0], allow=allow)
            if allow:
                self._evidence.allowed.add(turns[-1].asks[0].removeprefix("call_"))
        elif len(turns) >= MAX_TURNS:
            conversation = str(uuid4())
            for tab in self.pages:
                tab.pending = None
                tab.open(conversation)
            self._ask(page, "")
        elif turns and kind == "edit":
            self._ask(page, "", replaces=chance.choice(turns[::2]).id)
        elif turns and kind == "retry":
            page.command("retry", agent="buyer", turn=turns[-1].id)
        else:
            self._ask(page, " pay" * (kind == "pay"))

    def _ask(self, page, ending, **fields):
        text = f"u{self._person.id}q{next(self._numbers)}{ending}"
        page.command("send", agent="buyer", text=text, existing=page.view.seq > 0, **fields)

    async def _wait(self, patience):
        page, began = self.pages[0], time.monotonic()
        while page.is_busy:
            if page.view.live and not page.stopped and time.monotonic() - began > patience:
                page.stop()
            await asyncio.sleep(0.1)

    async def _compare(self):
        """Now and then, while the faults go on."""
        page = self._chance.choice(self.pages)
        if self._chance.random() < 0.2 and (fresh := await page.fresh()) and fresh.seq == page.view.seq:
            self._evidence.views.append((page.view.looks, fresh.looks))
