"""Documents for tests, made by programs other than those that read them."""

from io import BytesIO

import docx
from fpdf import FPDF

from tests.chatapp.pictures.card import card

SCAN = object()
"""A page that is a picture."""


def pdf(*pages, **encryption):
    made = FPDF()
    made.set_font("Helvetica", size=11)
    if encryption:
        made.set_encryption(owner_password="owner", **encryption)
    for page in pages:
        made.add_page()
        if page is SCAN:
            made.image(card(), 0, 0, 210, 297)
        else:
            made.multi_cell(0, 6, page)
    return bytes(made.output())


def word(build):
    build(made := docx.Document())
    made.save(file := BytesIO())
    return file.getvalue()


def filler(paragraphs):
    return "\n\n".join(f"Paragraph {n} says nothing much. " + "It goes on and on. " * 25 for n in range(paragraphs))


def upload(name, data):
    """For Playwright's `set_input_files`."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}
