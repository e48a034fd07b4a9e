"""`search` and `finders` spot the private values in a request, and `placeholders` stand in for them."""

import asyncio
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from agents.components import Layer, Lines
from agents.middleware import arguments
from agents.middleware.redact.placeholders import Placeholders, RestoringSieve
from agents.middleware.sieve import sift
from agents.parts import ToolCall
from agents.pipeline import Handler, Request, Stream
from agents.registry import middleware
from agents.translation import translatable as _
from agents.updates import Remember

if TYPE_CHECKING:
    from agents.middleware.redact.search import Search

KEY = "redacted"


class _Secrets(NamedTuple):
    """Values that only their label gave away, each with its kind.

    One may be repeated where its label is out of sight: in a later turn, a summary or a passage to moderate. So the
    run keeps those that are `known`, and its reply those that it has `repeated`.
    """

    known: dict[str, str]
    repeated: dict[str, str]


@middleware.register("redact")
class Redact(Layer, frozen=True):
    """Replaces private values by placeholders before any model sees them, and puts them back in the reply."""

    level = "chat"
    wraps_remote = True

    emails: Annotated[bool, Meta(title=_("E-mail addresses"), description=_("They become [EMAIL_1] and so on."))] = True
    phones: Annotated[
        bool,
        Meta(title=_("Phone numbers"), description=_("With a country code, a leading 0 or the North American form.")),
    ] = True
    region: Annotated[str, Meta(description=_("A country code such as ES, for its other ways to write a number."))] = ""
    cards: Annotated[bool, Meta(title=_("Payment cards"), description=_("Those whose check digit is right."))] = True
    ibans: Annotated[bool, Meta(title=_("IBANs"), description=_("Those whose check digits are right."))] = True
    keys: Annotated[
        bool,
        Meta(title=_("API keys"), description=_("Well-known forms, and long values that are labelled as secrets.")),
    ] = True
    patterns: Annotated[Lines, Meta(description=_("Your own regular expressions, one on each line."))] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        _search(self)

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        known, repeated = request.scratch.setdefault(KEY, _Secrets({}, dict(request.reply.metadata.get(KEY, {}))))
        for message in (*(request.history.loaded if request.history else ()), *request.messages, request.reply):
            known |= message.metadata.get(KEY, {})
        placeholders = Placeholders()
        hidden = await asyncio.to_thread(placeholders.hide, request, _search(self), known)
        stream = call_next(hidden.replace(placeholders=placeholders.values))
        sieve = partial(RestoringSieve, placeholders, in_json=bool(request.output_schema))
        async for update in sift(stream, sieve) if placeholders else stream:
            if isinstance(update, ToolCall):
                update = replace(update, arguments=arguments.rewrite(update.arguments, placeholders.restore))
            new = {value: known[value] for value in placeholders.restored if value in known and value not in repeated}
            if new:
                repeated |= new
                yield Remember(KEY, dict(repeated))
            placeholders.restored.clear()
            yield update


def known_secrets(request: Request) -> dict[str, str]:
    """The values that only their label gave away in this run. Anywhere else, they would not be recognised."""
    return dict(request.scratch[KEY].known) if KEY in request.scratch else {}


@lru_cache(maxsize=64)
def _search(on: Redact) -> Search:
    from agents.middleware.redact.search import Search

    kinds = {"EMAIL": on.emails, "PHONE": on.phones, "CARD": on.cards, "IBAN": on.ibans, "KEY": on.keys}
    return Search(frozenset(kind for kind in kinds if kinds[kind]), on.region.strip().upper(), on.patterns)
