"""The text of a file. Its content says whether it is PDF or Word, and its name what kind of text it is otherwise."""

from pathlib import PurePath

from chatapp.decoding import DAMAGED, UnreadableError, gettext_noop

from .reading import NOT_A_DOCUMENT
from .sheet import Sheet

# Unicode and what Windows saves as "ANSI". Among all that chardet knows, a short file is often taken for a rare one.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5"),
]

_OFFICE_97 = b"\xd0\xcf\x11\xe0"  # A newer file that has a password is wrapped in this too.


def sheets(name: str, data: bytes) -> list[Sheet]:
    suffix = PurePath(name).suffix.lower()
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        from .pdf import pages

        return pages(data)
    if data.startswith(b"PK\x03\x04"):
        from .word import markdown

        return [Sheet(markdown(data), "markdown")]
    if data.startswith((_OFFICE_97, b"{\\rtf")):
        # Translators: This follows a file's name.
        raise UnreadableError(
            gettext_noop("has a password, or is in an old Office format. Save it as .docx, PDF or CSV, without one.")
        )
    if suffix == ".docx":
        raise UnreadableError(DAMAGED)
    if suffix in (".html", ".htm", ".xhtml"):
        return [_html(_decoded(data, None))]  # A page says which encoding it is in, and that may be any.
    text = _decoded(data, ENCODINGS)
    return [
        Sheet(
            text, "table" if suffix in (".csv", ".tsv") else "markdown" if suffix in (".md", ".markdown") else "plain"
        )
    ]


def _decoded(data: bytes, encodings: list[str] | None) -> str:
    import chardet

    sample = data.replace(b"\x1b", b" ")  # For its escapes, chardet would call a log in colours binary.
    found = chardet.detect(sample, max_bytes=len(data), include_encodings=encodings, no_match_encoding=None)
    if not found["encoding"]:
        raise UnreadableError(NOT_A_DOCUMENT)
    return data.decode(found["encoding"], "replace").replace("\r\n", "\n").replace("\r", "\n")


def _html(html: str) -> Sheet:
    """What a reader sees, without menus. Links and emphasis are plain text, so that they break up no sentence."""
    import html_to_markdown as converter

    options = converter.ConversionOptions(
        extract_metadata=False,
        preprocessing=converter.PreprocessingOptions(enabled=False),  # It would drop a page's header, and forms.
        exclude_selectors=["nav", "[role=navigation]"],
        strip_tags=["a", "em", "i", "strong", "b"],
        compact_tables=True,
        inline_data_media="alt_text_only",
        sup_symbol="^",
    )
    return Sheet(converter.convert(html, options).content or "", "markdown")
