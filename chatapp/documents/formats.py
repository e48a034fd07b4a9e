"""The text of a file. Its content says whether it is PDF or Word, and its name what kind of text it is otherwise."""

from io import BytesIO, TextIOWrapper
from pathlib import PurePath

from chatapp.decoding import DAMAGED, UnreadableError, gettext_noop

from .reading import NOT_A_DOCUMENT
from .sheet import Form, Sheet

_PAGES = (".html", ".htm", ".xhtml")
_FORMS: dict[str, Form] = {".csv": "table", ".tsv": "table", ".md": "markdown", ".markdown": "markdown"}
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
    if suffix in _PAGES:
        page = _text(data, may_declare_encoding=True)
        return [page._replace(text=_visible(page.text), form="markdown")]
    return [_text(data)._replace(form=_FORMS.get(suffix, "plain"))]


def _text(data: bytes, *, may_declare_encoding: bool = False) -> Sheet:
    import chardet

    # Among all the encodings that chardet knows, a short file that names none is often taken for a rare one.
    era = chardet.EncodingEra.ALL if may_declare_encoding else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data), no_match_encoding=None)
    if not (encoding := found["encoding"]):
        raise UnreadableError(NOT_A_DOCUMENT)
    text = TextIOWrapper(BytesIO(data), encoding, "replace").read()
    is_unicode = encoding.lower().startswith(("ascii", "utf"))
    return Sheet(text, code_page="" if is_unicode else encoding)


def _visible(html: str) -> str:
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
    return converter.convert(html, options).content or ""
