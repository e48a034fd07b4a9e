"""The text of a PDF, page by page."""

import pypdfium2 as pdfium
from pypdfium2 import raw

from chatapp.decoding import DAMAGED, UnreadableError, gettext_noop

from .sheet import Sheet

STAMP = 20
"""A scan may bear this many characters, such as a page number, that its scanner has added."""

# PDFium marks a hyphen at the end of a line, and leaves that line's end out.
_CLEANED = str.maketrans({"\r": None, "\0": None, "\x02": None, "\ufffe": None})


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
    if any(page.is_scan for page in found) and all(page.is_scan or not page.text for page in found):
        # Translators: This follows a file's name.
        raise UnreadableError(gettext_noop("is a scan, and has no text. Run it through text recognition (OCR) first."))
    return found


def _page(document: pdfium.PdfDocument, index: int) -> Sheet:
    page = document[index]
    if document.formenv and page.flatten() == raw.FLATTEN_SUCCESS:  # What is filled into a form is no text until then.
        page.close()
        page = document[index]
    text = page.get_textpage().get_text_bounded().translate(_CLEANED).strip()
    is_scan = len(text) <= STAMP and _is_mostly_picture(page)
    page.close()
    return Sheet(text, page=index + 1, is_scan=is_scan)


def _is_mostly_picture(page: pdfium.PdfPage) -> bool:
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not page.get_textpage().count_chars() or covered > page.get_width() * page.get_height() / 2)
