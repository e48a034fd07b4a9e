from contextlib import aclosing
from typing import Annotated

from msgspec import Meta

from agents import tokens
from agents.citing import query_of, with_passages
from agents.components import Collection, Provider
from agents.pipeline import Handler, Request, Stream
from agents.registry import providers
from agents.translation import translatable as _
from agents.updates import Citation, Progress

TOKENS_PER_PASSAGE = 600


@providers.register("knowledge")
class Knowledge(Provider, frozen=True):
    """Gives the model the passages of a collection that bear on each question, for it to cite."""

    collection: Annotated[Collection, Meta(description=_("People outside its groups get none of it."))]
    passages: Annotated[int, Meta(ge=1, le=50, description=_("How many the model gets, if its window has room."))] = 5

    def reserved_tokens(self, request: Request) -> int:
        return tokens.share(request, self.passages * TOKENS_PER_PASSAGE, 1 / 3)

    async def __call__(self, request: Request, call_next: Handler) -> Stream:
        if query := query_of(request):
            yield Progress(_("Searching the documents"))
            found = []
            async with aclosing(request.library.search(request, self.collection, query, self.passages)) as updates:
                async for update in updates:
                    if isinstance(update, Citation):
                        found.append(update)
                    else:
                        yield update
            request, given = with_passages(request, found, self.reserved_tokens(request))
            for update in (*given, Progress("")):
                yield update
        async for update in call_next(request):
            yield update
