"""The text of a PDF, page by page."""

import re
from itertools import islice

import pypdfium2 as pdfium
from pypdfium2 import raw

from chatapp.decoding import DAMAGED, UnreadableError, gettext_noop

from .sheet import Sheet

CAPTION = 100
"""A page that is mostly a picture is taken for a scan unless it has more characters than this."""

# PDFium marks a hyphen at the end of a line, and leaves that line's end out. Most programs break only at real hyphens.
_CLEANED = str.maketrans({"\r": None, "\0": None, "\x02": "-", "\ufffe": "-"})


def pages(data: bytes) -> list[Sheet]:
    try:
        document = pdfium.PdfDocument(data)
        document.init_forms()
        found = [_page(document, index) for index in range(len(document))]
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            # Translators: This follows a file's name.
            raise UnreadableError(gettext_noop("is locked with a password. Save a copy without one.")) from None
        # Translators: This follows a file's name.
        raise UnreadableError(DAMAGED if b"%PDF-" in data[:1024] else gettext_noop("is not a PDF.")) from None
    stamps = {re.sub(r"[\d\W]", "", page.text) for page in found} - {""}  # A scanner may add its name, or a number.
    if any(page.is_scan for page in found) and all(page.is_scan or not page.text for page in found) and len(stamps) < 2:
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("is a scan, and has no text. Run it through text recognition (OCR) first."))
    return found


def _page(document: pdfium.PdfDocument, index: int) -> Sheet:
    page = document[index]
    # What is filled into a form, or typed onto the page, is no text until it is flattened.
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        page = document[index]
    text = page.get_textpage().get_text_bounded().translate(_CLEANED).strip()
    is_scan = len(text) <= CAPTION and _is_mostly_picture(page) if text else _is_drawn(page)
    page.close()
    return Sheet(text, page=index + 1, is_scan=is_scan)


def _is_mostly_picture(page: pdfium.PdfPage) -> bool:
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _is_drawn(page: pdfium.PdfPage) -> bool:
    """Letters may have been turned into outlines. A page that is meant to be blank has at most a ground and a rule."""
    kinds = [drawn.type for drawn in islice(page.get_objects(), 100)]
    return raw.FPDF_PAGEOBJ_IMAGE in kinds or kinds.count(raw.FPDF_PAGEOBJ_PATH) > 4
