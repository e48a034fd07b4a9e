import json
import re
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatapp.rendering.markdown import render
from tests.chatapp.rendering.markdown.replies import replies
from tests.samples import sample

VOID = {"br", "hr", "input"}


class Block(HTMLParser):
    """Reads a block, and fails on anything that a browser would have to repair."""

    def __init__(self, html):
        super().__init__()
        self.open, self.elements, self.roots = [], [], 0
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        assert tag != "a" or "a" not in self.open
        self.roots += not self.open
        self.elements.append((tag, dict(attributes)))
        if tag not in VOID:
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert tag in VOID or self.open.pop() == tag

    def handle_data(self, data):
        assert self.open


def html(markdown):
    return "".join(render(markdown))


def shown(markdown):
    return unescape(re.sub("<[^>]*>", "", " ".join(render(markdown))))


def addresses(markdown):
    return [attributes["href"] for tag, attributes in Block(html(markdown)).elements if tag == "a"]


def test_every_sample_shows_its_words():
    for case in json.loads(sample("markdown.json").read_text()):
        for words in case.get("shows", []):
            assert words in shown(case["markdown"]), case["name"]


@settings(max_examples=500)
@given(replies)
def test_each_block_is_one_element_that_runs_styles_and_fetches_nothing(reply):
    for block in map(Block, render(reply)):
        assert (block.roots, block.open) == (1, [])
        for tag, attributes in block.elements:
            assert tag not in {"script", "img", "style", "iframe"}
            assert not {"style", "id", "src", "onerror"} & set(attributes)
            if tag == "a":
                assert attributes["href"].startswith(("http://", "https://", "mailto:"))
                assert (attributes["target"], attributes["rel"]) == ("_blank", "noopener noreferrer")


@settings(max_examples=500)
@given(replies)
def test_no_word_is_lost_and_no_mask_is_left(reply):
    rendered = html(reply)
    assert unquote(rendered).count("Ω") >= reply.count("Ω")
    assert not re.search("[\ufdd0-\ufdef]|%EF%B7", rendered)


@pytest.mark.parametrize("text", ["", " \n\t\n"])
def test_blank_text_has_no_blocks(text):
    assert render(text) == ()


@pytest.mark.parametrize(
    "text",
    [
        "<!-- a comment --> <b>tags</b>",
        "[unused]: /path 'title'",
        "[^note]: word",
        "From 10~20 to 30~40, or ~about~ that",
        "2*3*4 and a**2 + b**2",
        "$5, $10 or $20-$30; 5$ or 6$; US$5 or CA$6",
        "$HOME/$USER and $PATH:$HOME",
        "cheap ($$) or dear ($$)",
    ],
)
def test_what_only_looks_like_markup_is_shown_as_written(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    ("markdown", "fragment"),
    [
        ("one\ntwo", '<p dir="auto">one<br>\ntwo</p>'),
        ("a<BR/>b `<br>`", "a<br>b <code>&lt;br&gt;</code>"),
        (r"\<b\> `\<`", r"&lt;b&gt; <code>\&lt;</code>"),
        ("<div>\n**bold**\n</div>", "<strong>bold</strong>"),
        ("~~old~~", "<del>old</del>"),
        ("- [x] done", 'type="checkbox" checked=""'),
        ("10. ten\n9. nine", '<li value="9">nine'),
        ("1. one\n1. two", "<li>two"),
        ("Fact[^1]", "Fact<sup>[1]</sup>"),
        ("これは**「重要」**です", "<strong>「重要」</strong>"),
        ("**注意：**Python", "<strong>注意：</strong>"),
        ("|a|b|\n|-|:-:|\n|1|2|3|4|", '<td align="center">2|3|4</td>'),
        ("> |a|\n> |-|\n> |1|2", "<td>1|2</td>"),
        ("|a|b|\n|-|-|\n| $$ | $$ |", "<td>$$</td><td>$$</td>"),
        ("|a|b|\n|-|-|\n|$|x|$|2|", "</math></td><td>2</td>"),
        ("**$5** or **$**", "<strong>$5</strong> or <strong>$</strong>"),
        ("```py title=app.py\nx\n```", ">title=app.py</p>"),
        ("```py\tone\u3000two\nx\n```", ">one two</p>"),
        ("[notes](file:///notes.txt 'mine')", "notes (file:///notes.txt mine)"),
        (r"See \[1\].", "See [1]."),
        ("> $$\n> a\n> =\n> - b\n> $$", '<math display="block" data-tex="$$ a = - b $$"><mi>a</mi><mo>=</mo>'),
        ("$a_1*b_2*c<d$", "<mo>&lt;</mo><mi>d</mi>"),
        ("$50% x$", "<mi>%</mi><mi>x</mi>"),
        (r"$$x \tag{7}$$", "<mtext>(7)</mtext>"),
        (r"$\color{red} x$", 'mathcolor="#FF0000"'),
        (r"$$\begin{aligned}a&=b\end{aligned}$$", 'class="math-right math-flush-right"'),
        (r"\(\oops{x_1}\)", r'<code class="formula" dir="ltr">\(\oops{x_1}\)</code>'),
    ],
)
def test_markdown_is_read_as_a_model_means_it(markdown, fragment):
    assert fragment in html(markdown)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("(https://a.example/x_(y)).", ["https://a.example/x_(y)"]),
        ("https://a.example/__init__.py?a=1&b=2", ["https://a.example/__init__.py?a=1&b=2"]),
        ("_https://a.example/x_", ["https://a.example/x"]),
        ("见https://a.example获取，https://a.example/中文。", ["https://a.example", "https://a.example/中文"]),
        ("<https://a.example> me@a.example", ["https://a.example", "mailto:me@a.example"]),
        ("[a](<https://a.example/~b>)", ["https://a.example/~b"]),
        ("[![badge](https://a.example/i.png)](https://b.example)", ["https://b.example"]),
        ("[a][Ref]\n\n[ref]: https://a.example", ["https://a.example"] * 3),
        ("`https://a.example` [a](/admin/) [b](//a.example) ![c](data:image/png,x) [d](&#106;avascript:x)", []),
    ],
)
def test_links_lead_only_to_the_web_or_to_mail(markdown, expected):
    assert addresses(markdown) == expected


@settings(max_examples=150)
@given(replies, st.sampled_from(["", "python", "sh", "console", "md", "php"]))
def test_a_code_block_holds_exactly_its_code(code, language):
    code = code.replace("\r", "")
    fence = "`" * (code.count("`") + 3)
    assert shown(f"{fence}{language}\n{code}\n{fence}") == code


def test_a_code_block_has_the_shape_that_the_page_expects():
    assert render("```python\npass\n```") == (
        '<div class="code" data-language="python">'
        '<button type="button" class="copy" data-label="Copy" aria-label="Copy code"></button>'
        '<pre dir="ltr" tabindex="0"><code><span class="k">pass</span></code></pre></div>',
    )


def test_characters_that_html_cannot_hold_are_replaced():
    assert shown("a\0\ud800\ufdd0b") == "a\ufffd\ufffd\ufffdb"


@pytest.mark.parametrize("text", [">" * 20_000 + "deep", "*" * 20_000 + "deep" + "*" * 20_000], ids=["quotes", "stars"])
def test_very_deep_nesting_is_flattened(text):
    block = html(text)
    assert "deep" in block
    assert len(Block(block).elements) < 5


def test_a_formula_too_deep_to_convert_is_shown_as_its_source():
    formula = "$" + "x^{" * 900 + "}" * 900 + "$"
    assert shown(formula) == formula


def test_a_little_text_cannot_make_a_vast_table():
    text = "|a" * 500 + "\n" + "|-" * 500 + "\nb" * 500
    assert len(html(text)) < 5 * len(text)


@pytest.mark.parametrize("unit", ["$a ", "\\(", "\\[", "$$a\n", "://", "a@", "[a](", "`", "\n", "|-", "1."])
def test_long_repetitions_come_through_whole(unit):
    assert "end" in html("x" + unit * 50_000 + " end")
