"""The activities of a Copilot Studio agent as updates."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from agents.connectors.text import storable
from agents.parts import Update
from agents.remote.speech import Speech, attachment
from agents.translation import translatable as _
from agents.updates import Notice, Progress

Json = dict[str, Any]


class Answer:
    def __init__(self) -> None:
        self.has_ended_conversation = False
        self._speech = Speech()
        self._numbers = map(str, count())
        self._utterance = next(self._numbers)

    @property
    def is_in_mid_message(self) -> bool:
        return bool(self._speech.said(self._utterance))

    def read(self, activity: Json) -> list[Update]:
        kind, text = activity.get("type"), activity.get("text", "")
        if kind == "typing":
            return self._typing(activity, text)
        if kind == "endOfConversation":
            self.has_ended_conversation = True
        if kind != "message":
            return []
        updates = self._speech.replace(self._utterance, text)
        for item in activity.get("attachments", ()):
            updates += self._attachment(item)
        actions = activity.get("suggestedActions", {}).get("actions", ())
        choices = [f"- {action.get('title') or action.get('value')}" for action in actions]
        updates += self._speech.append(next(self._numbers), "\n".join(_sources(activity, text)))
        self._utterance = next(self._numbers)
        return updates + self._speech.append(next(self._numbers), "\n".join(choices))

    def _typing(self, activity: Json, text: str) -> list[Update]:
        """A streamed message comes as typing: in pieces, or each time as all of it so far. Then it comes whole."""
        entities = [e for e in activity.get("entities", ()) if str(e.get("type")).lower() == "streaminfo"]
        about = {key: value for place in (activity.get("channelData", {}), *entities) for key, value in place.items()}
        if about.get("streamType") != "streaming":
            return [Progress(storable(text[:200]))] if text else []
        said = "" if about.get("chunkType") == "delta" else self._speech.said(self._utterance)
        is_whole = len(text) > len(said) > 0 and text.startswith(said)
        return self._speech.append(self._utterance, text[len(said) :] if is_whole else text)

    def _attachment(self, item: Json) -> list[Update]:
        if url := item.get("contentUrl"):
            return self._speech.interrupt(attachment(item.get("name", ""), item.get("contentType", ""), url=url))
        said = self._speech.append(next(self._numbers), "\n\n".join(_words(item.get("content"))))
        return [*said, Notice(_("The agent sent a card. Only its text is shown."))]


def _sources(activity: Json, text: str) -> Iterator[str]:
    """Those that the message cites by number, and does not link to itself."""
    for citation in (citation for entity in activity.get("entities", ()) for citation in entity.get("citation", ())):
        name, url = (citation.get("appearance", {}).get(key, "") for key in ("name", "url"))
        if not (url and url in text):
            yield f"- [{citation.get('position')}] {name} {url}".rstrip()


def _words(node: object) -> Iterator[str]:
    """What an adaptive card, or one of the older kinds, says and links to."""
    if isinstance(node, list):
        for item in node:
            yield from _words(item)
    elif isinstance(node, dict):
        keys = ("title", "subtitle", "label", "text", "value", "url")
        if words := [node[key] for key in keys if node.get(key) and isinstance(node[key], str)]:
            yield ": ".join(dict.fromkeys(words))
        yield from _words([value for key, value in node.items() if key != "data"])
