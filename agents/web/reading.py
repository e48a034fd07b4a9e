"""The text of what was downloaded."""

import asyncio
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from agents.tool import ToolError

MAX_SECONDS = 20

_PAGES = ("text/html", "application/xhtml+xml")
_TEXTS = re.compile(r"text/.*|application/(.*\+|x-)?(json|ndjson|xml|yaml|toml|javascript|sh|sql)")
_readers = ThreadPoolExecutor(2, "page")


class Resource(NamedTuple):
    body: bytes
    media_type: str
    charset: str
    url: str


async def text_of(found: Resource) -> str:
    is_page = found.media_type in _PAGES
    if not is_page and not _TEXTS.fullmatch(found.media_type):
        raise ToolError(f"This is {found.media_type[:100]}. Only pages, text and images can be read.")
    text = await asyncio.get_running_loop().run_in_executor(_readers, _extract, found, is_page)
    if not text.strip():
        raise ToolError("There is no text to read. The page may need JavaScript to show any.")
    return text


def _extract(found: Resource, is_page: bool) -> str:
    """In a process of its own: a stranger's page can keep a parser busy for minutes, and a thread cannot be stopped."""
    script = Path(__file__).with_name("extraction.py")
    command = [sys.executable, "-P", str(script), "page" if is_page else "text", found.charset, found.url]
    try:
        child = subprocess.run(command, input=found.body, capture_output=True, timeout=MAX_SECONDS, check=True)
    except subprocess.SubprocessError:
        raise ToolError("The page is too complex to read.") from None
    return child.stdout.decode()
