import pytest
from pygments.lexers import get_all_lexers

from chatapp.rendering.markdown.highlighting import LEXER_NAMES, highlight


def test_pygments_knows_every_listed_language():
    assert set(LEXER_NAMES.values()) <= {alias for _, aliases, _, _ in get_all_lexers() for alias in aliases}


@pytest.mark.parametrize(
    "code", ["x = 1\n" * 5000, "x = " + "1" * 600, "x" + "\n" * 200 + "y"], ids=["long", "wide", "blank"]
)
def test_code_beyond_the_limits_is_shown_plain(code):
    assert highlight(code, "python") == code
