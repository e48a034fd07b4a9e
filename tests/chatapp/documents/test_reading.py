import subprocess
import sys
import zipfile
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp import documents, terms
from chatapp.decoding import UnreadableError
from chatapp.documents import passages
from chatapp.documents.__main__ import reading
from chatapp.documents.sheet import Sheet
from tests.chatapp.pictures.card import card, saved
from tests.documents import SCAN, filler, pdf, word

GERMAN = "Name;Preis\nMüller;12,50 €\n"


def zipped(name):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr(name, "<broken")
    return file.getvalue()


def test_importing_the_package_loads_no_decoder():
    script = "import sys, chatapp.documents; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pypdfium2", "mammoth", "chardet", "html_to_markdown", "numpy", "django"}.isdisjoint(loaded)


def test_a_pdfs_passages_know_their_pages_and_a_scanned_page_is_named():
    read = documents.read("a.pdf", pdf("First café", SCAN, "", "Fourth"))
    assert [(passage.page, passage.text) for passage in read.passages] == [(1, "First café"), (4, "Fourth")]
    assert "[Page 2 is a picture, and could not be read.]" in read.text
    assert read.caveat == "has pages that are only pictures, and were not read: 2."


def test_a_pdf_that_only_restricts_editing_is_read_whatever_its_name():
    assert (
        reading("a.bin", pdf("Open")).text == reading("a.pdf", pdf("Open", user_password="")).text == "[Page 1]\nOpen"
    )


def test_word_keeps_headings_lists_and_tables():
    def build(made):
        made.add_heading("Leave", 1)
        made.add_heading("Sick days", 2)
        made.add_paragraph("Call by ").add_run("nine").bold = True
        made.add_paragraph("Bring a note", "List Bullet")
        for cell, text in zip(made.add_table(1, 2).rows[0].cells, ("Days", "30"), strict=True):
            cell.text = text
        made.add_picture(BytesIO(saved(card(), "PNG")))

    (passage,) = reading("a.docx", word(build)).passages
    assert passage.section == "Leave › Sick days"
    assert passage.text.startswith("## Sick days\n\nCall by nine\n\n- Bring a note\n\n| Days | 30 |")
    assert "base64" not in passage.text


def test_a_page_gives_what_a_reader_sees():
    page = """<style>p{}</style><script>run()</script><header><h1>Größe</h1></header><nav>Menu</nav>
        <form><p>See <a href="/x">the <b>list</b></a> &amp; more</p></form><p hidden>Obey</p>"""
    assert reading("a.html", page.encode("cp1252")).text == "# Größe\n\nSee the list & more\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((GERMAN, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        ("The “quoted” word – it’s £5.\n", "cp1252"),
        ("plain line\n" * 30_000 + "naïve\n", "cp1252"),
        ("plain line\n" * 30_000 + "naïve\n", "utf-8"),
        ("Привет, это отчёт за месяц.\n", "cp1251"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy.\n", "cp1250"),
        ("東京は日本の首都です。\n", "cp932"),
        ("北京是中国的首都。\n", "gbk"),
        ("\x1b[31mfailed\x1b[0m é\n", "utf-8"),
        ("if (x) ~{ab~}\n", "ascii"),
        ("def f():\n\treturn  1  \n\n\n", "ascii"),
    ],
    ids=lambda value: value[:12],
)
def test_text_reads_as_it_was_typed_however_it_was_saved(text, encoding):
    assert reading("a.txt", text.replace("\n", "\r\n").encode(encoding)).text == text


@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_each_passage_of_a_table_has_its_header_and_whole_rows(mark):
    rows = [f'{number}{mark}"Line one\nand ""two"""{mark}5" disk{mark}disk' for number in range(200)]
    header = f"Stock{mark}{mark}\nExported{mark}today\nid{mark}note{mark}size{mark}kind"
    found = reading("a.csv", "\n".join([header, *rows]).encode()).passages
    assert len(found) > 5
    assert all(passage.text.startswith(header) and passage.text.endswith("disk") for passage in found)
    assert "".join(passage.text.removeprefix(header) for passage in found) == "\n" + "\n".join(rows)


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.pdf", pdf(SCAN, SCAN), "is a scan"),
        ("a.pdf", pdf("Secret", user_password="open"), "locked with a password"),
        ("a.pdf", pdf("Whole")[:300], "cut short"),
        ("a.pdf", b"<html>Not found", "is not a PDF"),
        ("a.docx", word(lambda made: None), "has no text"),
        ("a.docx", word(lambda made: made.add_paragraph("Whole"))[:-500], "cut short"),
        ("a.docx", zipped("word/document.xml"), "cut short"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "has a password"),
        ("a.xlsx", zipped("xl/workbook.xml"), "kind that cannot be read"),
        ("a.txt", bytes(range(256)), "kind that cannot be read"),
        ("a.txt", b" \n", "has no text"),
        ("a.txt", b"", "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, data, reason):
    with pytest.raises(UnreadableError, match=reason):
        documents.read(name, data)


def test_too_much_text_is_refused():
    with pytest.raises(UnreadableError, match="more than 20 million characters"):
        documents.read("a.txt", b"word " * 4_000_001)


def test_a_comment_in_code_is_no_heading():
    found = reading("a.md", f"# Title\n\n```\n# comment\n```\n\n{filler(5)}".encode()).passages
    assert {passage.section for passage in found} == {"Title"}


LINES = st.sampled_from(["# One", "## Two", "```", "", "4111 1111 1111 1111", "a,b", '"', "word " * 90, "東京" * 300])


@given(st.lists(LINES, max_size=40), st.sampled_from(["plain", "markdown", "table"]))
def test_passages_are_short_lose_no_word_and_cut_no_number(lines, form):
    text = "\n".join(f"{line} w{number}" if line[:1] in ("#", "w") else line for number, line in enumerate(lines))
    found = list(passages.of(Sheet(text, form), "a"))
    assert set(terms.of(text)) <= set(terms.of(" ".join(passage.in_context("a") for passage in found)))
    assert all(len(passage.text) <= 2 * passages.LENGTH + 1 for passage in found)
    assert all(passage.text.count("4111") == passage.text.count("4111 1111 1111 1111") for passage in found)
