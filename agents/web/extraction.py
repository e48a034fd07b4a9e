"""A script: reads a page or a text file from standard input, and writes what a person would read in it."""

import sys
from contextlib import suppress

import trafilatura
from trafilatura.utils import decode_file


def main(kind: str, charset: str, url: str) -> str:
    data = sys.stdin.buffer.read()
    content: bytes | str = data
    with suppress(LookupError):  # The site has named no character set, or one that does not exist.
        content = data.decode(charset, "replace")
    text = decode_file(content).removeprefix("\ufeff")
    if kind == "text":
        return text
    page = f"<html>{text}"  # A fragment would be taken for something other than HTML.
    article = trafilatura.extract(page, url, output_format="markdown", include_links=True, favor_recall=True)
    return article or trafilatura.html2txt(page)


if __name__ == "__main__":
    sys.stdout.buffer.write(main(*sys.argv[1:]).encode(errors="replace"))
