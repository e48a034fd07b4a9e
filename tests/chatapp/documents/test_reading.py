import subprocess
import sys
import zipfile
from io import BytesIO

import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from chatapp import documents, terms
from chatapp.decoding import UnreadableError
from chatapp.documents import keywords, passages
from chatapp.documents.__main__ import reading
from chatapp.documents.sheet import Sheet
from tests.chatapp.pictures.card import card, saved
from tests.documents import SCAN, filler, pdf, word

GERMAN = "Name;Preis\nMüller;12,50 €\n"


def zipped(name):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr(name, "<broken")
    return file.getvalue()


def parts(**contents):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        for name, content in contents.items():
            namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
            archive.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="{namespace}">{content}</w:{name}>')
    return file.getvalue()


def test_importing_the_package_loads_no_decoder():
    script = "import sys, chatapp.documents; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pypdfium2", "chardet", "html_to_markdown", "numpy", "django"}.isdisjoint(loaded)


def test_a_pdfs_passages_know_their_pages_and_a_scanned_page_is_named():
    read = documents.read("a.pdf", pdf("First café", SCAN, "", "Fourth"))
    assert [(passage.page, passage.text) for passage in read.passages] == [(1, "First café"), (4, "Fourth")]
    assert "[Page 2 is a picture, and could not be read.]" in read.text
    assert read.caveat == "was read without the pictures that fill some pages (p. 2)."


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


def test_word_loses_no_text_that_a_reader_sees_and_adds_none_that_is_hidden():
    body = """<w:p><w:r><w:t>Fee </w:t></w:r><w:fldSimple w:instr="X"><w:r><w:t>1,200</w:t></w:r></w:fldSimple>
        <w:del><w:r><w:t>old</w:t></w:r></w:del><w:ins><w:r><w:br w:type="page"/><w:t>new</w:t></w:r></w:ins>
        <w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r><w:r><w:footnoteReference w:id="2"/></w:r></w:p>
        <w:sdt><w:sdtContent><w:p><w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar>
        <w:instrText>FORMCHECKBOX</w:instrText><w:t> Yes</w:t></w:r></w:p></w:sdtContent></w:sdt>"""
    notes = '<w:footnote w:id="2"><w:p><w:r><w:t>Net</w:t></w:r></w:p></w:footnote>'
    data = parts(document=body, footnotes=notes, header1="<w:p><w:r><w:t>Draft</w:t></w:r></w:p>")
    assert reading("a.docx", data).text == "Fee 1,200\nnew[^2]\n\n☒ Yes\n\n[^2]: Net\n\nDraft"


def test_words_clauses_keep_the_numbers_that_it_shows():
    forms = [(7, "decimal", "%1."), (1, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)"), (4, "upperRoman", "%4")]
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (start, form, text) in enumerate(forms)
    )
    numbering = f"""<w:abstractNum w:abstractNumId="9">{levels}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="9"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="9"/>
        <w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>"""
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{at}"/><w:numId w:val="{listed}"/></w:numPr></w:pPr>'
        "<w:r><w:t>x</w:t></w:r></w:p>"
        for listed, at in ["10", "11", "00", "11", "12", "12", "13", "10", "11", "20", "20"]
    )
    labels = reading("a.docx", parts(document=body, numbering=numbering)).text.replace("x", "").split()
    assert labels == ["7.", "7.1", "7.2", "(a)", "(b)", "IV", "8.", "8.1", "1.", "2."]


def test_a_word_file_cannot_bring_in_a_file_of_the_servers(tmp_path):
    (private := tmp_path / "private").write_text("Private")
    xml = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{private.as_uri()}">]><d><p><t>&e;</t></p></d>'
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", xml)
    with pytest.raises(UnreadableError, match="damaged"):
        reading("a.docx", file.getvalue())


def test_a_pdf_keeps_a_hyphen_at_a_lines_end():
    made = FPDF()
    made.add_page()
    made.set_font("Helvetica")
    made.multi_cell(0, 6, "It is non-\nrefundable.")
    (passage,) = reading("a.pdf", bytes(made.output())).passages
    assert passage.text.startswith("It is non-refundable.")
    assert keywords.of("nonrefundable") in passage.keywords


def test_what_is_filled_into_a_pdf_form_is_read():
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    form = f"""%PDF-1.7
        1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>>endobj
        2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
        3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Annots[4 0 R]>>endobj
        4 0 obj<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ann)/F 4/Rect[10 10 110 30]/AP<</N 5 0 R>>>>endobj
        5 0 obj<</Type/XObject/Subtype/Form/BBox[0 0 100 20]{font}/Length 30>>
        stream\nBT /F 9 Tf 2 5 Td (Ann) Tj ET \nendstream
        endobj trailer<</Root 1 0 R>>"""
    assert reading("a.pdf", form.encode()).text == "[Page 1]\nAnn"


def test_a_scanners_stamp_is_no_text_but_the_titles_of_slides_are():
    def pictures(*captions):
        made = FPDF()
        made.set_font("Helvetica")
        for caption in captions:
            made.add_page()
            made.image(card(), 0, 0, 210, 297)
            made.text(20, 280, caption)
        return bytes(made.output())

    with pytest.raises(UnreadableError, match="is a scan"):
        reading("a.pdf", pictures("Scanned with a well-known app, 1", "Scanned with a well-known app, 2"))
    assert reading("a.pdf", pictures("Our plan", "Our team")).scanned_pages == [1, 2]


@pytest.mark.parametrize(
    ("text", "encoding"), [("Привет", "koi8-r"), ("žluťoučký", "iso-8859-2"), ("5 €", "iso-8859-15")]
)
def test_a_page_is_read_in_the_encoding_that_it_declares(text, encoding):
    assert reading("a.html", f'<meta charset="{encoding}"><p>{text}'.encode(encoding)).text == f"{text}\n"


def test_each_passage_of_a_long_table_in_a_text_has_its_header():
    table = "| Land | Size |\n| --- | --- |" + "".join(f"\n| Land {n} | {n} |" for n in range(200))
    first, *middle, last = reading("a.md", f"# T\nBefore\n\n{table}\n\nAfter".encode()).passages
    assert (first.text, last.text) == ("# T\nBefore", "After")
    assert [passage.text[:15] for passage in middle] == ["| Land | Size |"] * 4


@given(st.integers(0, 1200))
def test_no_cut_falls_inside_a_private_key(before):
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *["Q" * 64] * 26, "-----END PRIVATE KEY-----"])
    found = passages.of(Sheet(f"{'a ' * before}\n{key}\n{'b ' * 700}"), "a")
    assert [key in passage.text for passage in found if "QQ" in passage.text] == [True]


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


def test_an_encoding_that_had_to_be_guessed_is_told():
    assert "read as Windows-1252" in reading("a.txt", GERMAN.encode("cp1252")).caveat
    assert [reading("a.txt", text.encode()).caveat for text in (GERMAN, "Plain " * 999 + "é", "Plain")] == ["", "", ""]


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
