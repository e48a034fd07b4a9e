"""A request's images as one backend takes them."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from agents.errors import BackendError, Cause
from agents.extras import import_aside
from agents.parts import Image, Part
from agents.perspective import image_note
from agents.pipeline import Request
from agents.tool import ToolError
from agents.updates import Notice

WEB_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")
MAX_DOWNLOADS = 20
DOWNLOAD_SECONDS = 30


async def for_backend(request: Request, types: Sequence[str], *, by_url: bool) -> tuple[Request, list[Notice]]:
    """Unless the backend takes them `by_url`, linked images are downloaded, from public addresses only.

    One that cannot be had becomes a note, since a dead link must not end a conversation for good.
    """
    images = [image for message in request.messages for image in message.images]
    if other := next((image for image in images if not image.url and image.media_type not in types), None):
        raise BackendError(Cause.UNSUPPORTED, f"It takes {', '.join(types)}, not {other.media_type}.")
    if by_url or not (urls := list(dict.fromkeys(image.url for image in reversed(images) if image.url))):
        return request, []
    found: dict[str, Image | Notice] = request.scratch.setdefault("images", {})
    wanted = [url for url in urls[:MAX_DOWNLOADS] if url not in found]
    found |= zip(wanted, await asyncio.gather(*(_download(url, types) for url in wanted)), strict=True)

    notices = [notice for url in urls if isinstance(notice := found.get(url), Notice)]
    if len(urls) > MAX_DOWNLOADS:
        notices.append(Notice(f"The model got only the newest {MAX_DOWNLOADS} linked images."))
    return _unlinked(request, found), notices


def without_refused_links(request: Request, error: BackendError) -> Request | None:
    """The request with notes for its linked images, if the backend says that it could not fetch one."""
    has_links = any(image.url for message in request.messages for image in message.images)
    return _unlinked(request, {}) if has_links and re.search("(?i)download|fetch|image", error.detail) else None


def _unlinked(request: Request, found: Mapping[str, Image | Notice]) -> Request:
    def inline(part: Part) -> Part:
        if not (isinstance(part, Image) and part.url):
            return part
        return image if isinstance(image := found.get(part.url), Image) else image_note(part, seen=False)

    return request.replace(messages=tuple(replace(m, parts=tuple(map(inline, m.parts))) for m in request.messages))


async def _download(url: str, types: Sequence[str]) -> Image | Notice:
    await import_aside("agents.web.download")
    from agents.web.download import download

    try:
        resource = await asyncio.wait_for(download(url), DOWNLOAD_SECONDS)
        if resource.media_type in types:
            return Image(data=resource.body, media_type=resource.media_type)
        problem = f"It is {resource.media_type}."
    except (ToolError, TimeoutError) as error:
        problem = str(error) or "The site took too long."
    return Notice(f"The model did not get the image at {url[:200]}. {problem}")
