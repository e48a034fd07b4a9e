"""A script: reads a page or a text file from standard input, and writes what a person would read in it."""

import sys

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert


def decoded(data: bytes, charset: str) -> str:
    try:
        return data.decode(charset, "replace")
    except LookupError:  # The site has named no character set, or one that does not exist.
        import chardet

        return data.decode(chardet.detect(data, max_bytes=len(data))["encoding"] or "utf-8", "replace")


def markdown(page: str, url: str) -> str:
    """Without menus, and with links that can be followed."""
    options = ConversionOptions(
        base_url=url,
        extract_metadata=False,
        preprocessing=PreprocessingOptions(remove_forms=False),  # Some sites put the whole page in a form.
        exclude_selectors=["[role=navigation]"],
        compact_tables=True,
        inline_data_media="alt_text_only",
    )
    return (convert(page, options).content or "").strip()


if __name__ == "__main__":
    kind, charset, url = sys.argv[1:]
    text = decoded(sys.stdin.buffer.read(), charset).removeprefix("\ufeff")
    sys.stdout.buffer.write((markdown(text, url) if kind == "page" else text).encode(errors="replace"))
