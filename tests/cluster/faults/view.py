"""What a page shows. It takes frames by the rules of transcript.js."""

import json
import re

from lxml import html as markup

WORD = re.compile(r"u\d+[wq]\d+")


def elements(html):
    return [each for each in markup.fragments_fromstring(html) if not isinstance(each, str)] if html.strip() else []


def content(shell):
    return next(iter(shell.xpath("descendant-or-self::*[@data-part]")), shell)


class Turn:
    def __init__(self, article):
        self.id, self.role, self.status = article.get("id")[5:], article.get("data-role"), article.get("data-status")
        self.parts = article.find("div[@class='parts']")

    @property
    def words(self):
        return WORD.findall(" ".join(self.parts.itertext()))

    @property
    def asks(self):
        return self.parts.xpath(".//@data-call")

    @property
    def looks(self):
        return (
            self.id,
            self.role,
            self.status,
            [each.tag for each in self.parts.iter()],
            self.parts.text_content().split(),
        )


class View:
    def __init__(self):
        self.seq, self.turns, self._tails = 0, [], {}

    @classmethod
    def of_page(cls, html):
        page, view = markup.fromstring(html), cls()
        view.seq = json.loads(page.get_element_by_id("state").text)["seq"]
        view.turns = [Turn(article) for article in page.get_element_by_id("transcript").findall("article")]
        return view

    @property
    def live(self):
        return self.turns[-1] if self.turns and self.turns[-1].status == "streaming" else None

    @property
    def looks(self):
        return [turn.looks for turn in self.turns]

    def apply(self, frame):
        """The turns that have changed, or None if something was missed."""
        kind, ids = frame["type"], [turn.id for turn in self.turns]
        if kind == "stale":
            return None
        if frame["seq"] <= self.seq and not (kind == "snapshot" and frame["since"] == self.seq):
            return []
        if (kind != "snapshot" and frame["seq"] != self.seq + 1) or frame.get("parent") not in (None, *ids):
            return None
        self.seq = frame["seq"]
        if kind == "grew":
            return [self._grow(self.live, frame)]
        new = [Turn(each) for each in elements(frame["html"]) if each.tag == "article"]
        self.turns[ids.index(frame["parent"]) + 1 if frame.get("parent") else 0 :] = new
        self._tails = {turn: dict(enumerate(tails)) for turn, tails in frame.get("tails", {}).items()}
        return new

    def _grow(self, turn, frame):
        shells, tails = turn.parts, self._tails.setdefault(turn.id, {})
        del shells[frame["parts"] :]
        for patch in frame["patches"]:
            part, html = patch["part"], patch["html"]
            if "shell" in patch:
                shells[part : part + 1] = elements(patch["shell"])
            if "drop" in patch:
                html[0] = tails[part][: len(tails[part]) - patch["drop"]] + html[0]
            tails[part] = html[-1] if html else ""
            content(shells[part])[patch["block"] :] = elements("".join(html))
        turn.status = frame.get("status", turn.status)
        return turn
