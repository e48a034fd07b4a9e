from base64 import b64encode
from functools import partial
from io import BytesIO

import pytest
import resvg_py
from PIL import Image, ImageOps

from chatapp.pictures import UnreadableError, svg
from chatapp.pictures.conversion import convert
from tests.chatapp.pictures.card import COLOURS, assert_is_the_card, card, saved

NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
QUARTERS = "".join(
    f'<rect x="{index % 2 * 120}" y="{index // 2 * 80}" width="120" height="80" fill="rgb{colour}"/>'
    for index, colour in enumerate(COLOURS)
)
HTML_LABEL = (
    '<foreignObject x="120" y="80" width="120" height="80">'
    '<div xmlns="http://www.w3.org/1999/xhtml">{}</div></foreignObject>'
)


@pytest.fixture(autouse=True)
def small_canvas(monkeypatch):
    monkeypatch.setattr(svg, "MAX_SIDE", 240)


@pytest.fixture
def local_file(tmp_path):
    card().save(tmp_path / "private.png")
    return tmp_path / "private.png"


def drawing(content, attributes=f'{NAMESPACES} width="240" height="160"'):
    return f"<svg {attributes}>{content}</svg>"


def embedded(data, media_type):
    return f'<image width="240" height="160" xlink:href="data:{media_type};base64,{b64encode(data).decode()}"/>'


def inked_box(markup):
    return ImageOps.invert(Image.open(BytesIO(convert(markup.encode()).data))).getbbox()


@pytest.mark.parametrize(
    "attributes",
    [
        f'{NAMESPACES} viewBox="0 0 240 160"',
        f'{NAMESPACES} viewBox="0 0 240 160" width="100%"',
        f'{NAMESPACES} viewBox="0 0 240 160" width="3mm" height="2mm"',
        f'{NAMESPACES} viewBox="0 0 240 160" width="3000000" height="2000000"',
        NAMESPACES,
        'viewBox="0 0 240 160"',
    ],
)
def test_a_drawing_fills_the_canvas_however_it_gives_its_size(attributes):
    picture = convert(drawing(QUARTERS, attributes).encode())
    assert_is_the_card(picture.data)
    assert picture.width == 240


@pytest.mark.parametrize(
    ("encoding", "declared"), [("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "windows-1252")]
)
def test_a_drawing_is_read_in_its_declared_encoding(encoding, declared):
    markup = drawing('<text y="50">Café</text>')
    upload = f'<?xml version="1.0" encoding="{declared}"?>\r\n{markup}\r\n'.encode(encoding)
    assert convert(upload) == convert(markup.encode())


def test_the_entities_that_illustrator_declares_are_expanded():
    doctype = '<!DOCTYPE svg [<!ENTITY ns_svg "http://www.w3.org/2000/svg">]>'
    assert_is_the_card(convert((doctype + drawing(QUARTERS, 'xmlns="&ns_svg;" viewBox="0 0 240 160"')).encode()).data)


def test_entities_that_multiply_are_refused():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(UnreadableError, match="damaged"):
        convert((f'<!DOCTYPE svg [<!ENTITY e0 "{"ha" * 50}">{entities}]>' + drawing("<text>&e9;</text>")).encode())


def test_an_entity_from_a_file_is_refused(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE svg [<!ENTITY file SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    with pytest.raises(UnreadableError, match="damaged"):
        convert((doctype + drawing('<text y="50">&file;</text>')).encode())


@pytest.mark.parametrize(
    "reference",
    [
        '<image width="240" height="160" href="{}"/>',
        '<image width="240" height="160" xlink:href="{}"/>',
        '<image width="240" height="160" href="private.png"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="240" height="160" filter="url(#f)"/>',
    ],
)
@pytest.mark.parametrize("nested", [False, True], ids=["direct", "nested"])
def test_a_file_on_the_server_is_never_drawn(reference, nested, local_file, monkeypatch):
    monkeypatch.chdir(local_file.parent)
    markup = drawing(reference.format(local_file))
    assert inked_box(drawing(embedded(markup.encode(), "image/svg+xml")) if nested else markup) is None


@pytest.mark.parametrize(
    "content",
    [
        embedded(saved(card(), "PNG"), "image/png"),
        embedded(drawing(QUARTERS).encode(), "image/svg+xml"),
        f'<defs><g id="card">{QUARTERS}</g></defs><use xlink:href="#card"/>',
    ],
    ids=["png", "svg", "use"],
)
def test_what_a_drawing_holds_itself_is_drawn(content):
    assert_is_the_card(convert(drawing(content).encode()).data)


@pytest.mark.parametrize("family", ["inherit", "sans-serif", "monospace", "No Such Font"])
def test_text_shows_on_a_server_without_fonts(family, monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    assert inked_box(drawing(f'<text y="50" font-family="{family}">Hello</text>')) is not None


def test_a_label_set_in_html_shows_in_the_middle_of_its_box():
    left, top, right, bottom = inked_box(drawing(HTML_LABEL.format("<p>Send <b>the</b><br/>Mail</p>")))
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((180, 120), abs=4)
    assert 24 < bottom - top < 48


def test_a_label_that_brings_its_own_plain_text_uses_that():
    plain = '<text y="50">Plain</text>'
    assert inked_box(drawing(f"<switch>{HTML_LABEL.format('Rich')}{plain}</switch>")) == inked_box(drawing(plain))


def test_light_text_keeps_the_dark_background_of_its_drawing():
    markup = drawing('<text y="50" fill="white">Hello</text>', 'viewBox="0 0 240 160" style="background-color: #111"')
    assert inked_box(markup) == (0, 0, 240, 160)


def test_a_drawing_that_breaks_off_is_called_cut_short():
    with pytest.raises(UnreadableError, match="cut short"):
        convert(drawing(QUARTERS).encode()[:-20])
