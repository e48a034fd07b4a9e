from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from agents.components import Approval, Toolbox
from agents.extras import import_aside
from agents.parts import Image
from agents.registry import tools
from agents.tool import Tool, ToolError
from agents.web.reading import text_of


async def fetch_url(
    url: str, start: Annotated[int, Meta(ge=0, description="Characters to skip, to read on in a long text.")] = 0
) -> str | Image:
    """Read a public web page, text file or image."""
    await import_aside("agents.web.download")  # aiohttp is slow to import.
    from agents.web.download import download

    found = await download(url)
    if found.media_type.startswith("image/"):
        return Image(data=found.body, media_type=found.media_type, name=found.url.partition("?")[0].rpartition("/")[2])
    text = await text_of(found)
    if start >= len(text):
        raise ToolError(f"The text has only {len(text):,} characters.")
    return text[start:]


_TOOL = Tool.of(fetch_url)


@tools.register("fetch_url")
class FetchUrl(Toolbox, frozen=True, kw_only=True):
    """Reads a public web page, text file or image. It cannot reach this machine or a private network."""

    # An address can carry off whatever the model has read, and a page can tell it to.
    approval: Approval = True

    async def tools(self) -> Sequence[Tool]:
        return [self.configured(_TOOL)]
