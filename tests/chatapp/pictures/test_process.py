import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import BoundedSemaphore

import pytest

from chatapp.pictures import MAX_BYTES, MAX_SIDE, UnreadableError, normalise, process
from tests.chatapp.pictures.card import assert_is_the_card, card, saved

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 16">{}</svg>'


def test_importing_the_package_loads_no_decoder():
    script = "import sys, chatapp.pictures; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"PIL", "pi_heif", "resvg_py", "django"}.isdisjoint(loaded)


def test_uploads_at_the_same_time_each_get_their_own_picture():
    widths = [30, 60, 90, 120]
    with ThreadPoolExecutor(len(widths)) as threads:
        pictures = threads.map(normalise, [saved(card(width), "PNG") for width in widths])
    assert [picture.width for picture in pictures] == widths


def test_code_in_the_current_directory_is_not_run(tmp_path, monkeypatch):
    (tmp_path / "pi_heif.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert_is_the_card(normalise(saved(card(), "PNG")).data)


def test_an_icon_is_drawn_large_enough_to_see():
    assert normalise(SVG.format('<circle r="8"/>').encode()).width == MAX_SIDE


def test_a_file_over_the_limit_is_refused():
    with pytest.raises(UnreadableError, match=r"^is larger than 50 MB\.$"):
        normalise(bytes(MAX_BYTES + 1))


def test_a_drawing_that_takes_too_long_is_stopped_and_gives_up_its_turn(monkeypatch):
    monkeypatch.setattr(process, "_turns", BoundedSemaphore(1))
    slow = '<filter id="f"><feTurbulence baseFrequency="1" numOctaves="999"/></filter><circle r="30" filter="url(#f)"/>'
    with monkeypatch.context() as patch:
        patch.setattr(process, "MAX_SECONDS", 0.5)
        with pytest.raises(UnreadableError, match="too large or complex"):
            normalise(SVG.format(slow).encode())
    assert_is_the_card(normalise(saved(card(), "PNG")).data)


def test_a_decoder_that_fails_unexpectedly_costs_only_its_upload(tmp_path, monkeypatch, capfd):
    (tmp_path / "pi_heif.py").write_text("raise RuntimeError('out of order')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(UnreadableError, match="could not be read"):
        normalise(saved(card(), "PNG"))
    assert "out of order" in capfd.readouterr().err


def test_an_upload_that_gets_no_turn_is_told_to_try_again(monkeypatch):
    monkeypatch.setattr(process, "_turns", BoundedSemaphore(0))
    monkeypatch.setattr(process, "MAX_SECONDS", 0)
    with pytest.raises(UnreadableError, match="busy"):
        normalise(saved(card(), "PNG"))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory.")
def test_a_drawing_that_needs_too_much_memory_is_refused():
    tile = '<pattern id="p" width="400" height="400" patternUnits="userSpaceOnUse"><circle r="9"/></pattern>'
    with pytest.raises(UnreadableError, match="too large or complex"):
        normalise(SVG.format(tile + '<circle r="9" fill="url(#p)"/>').encode())
