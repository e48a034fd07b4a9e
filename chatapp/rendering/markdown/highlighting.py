"""Syntax colours, for code that Pygments is known to get through quickly.

A lexer holds the GIL for the whole of each match, and many lexers backtrack badly on long or repetitive input. A
deadline could not interrupt a match, and would make the HTML depend on the machine's load. So the limits are on the
input, and code beyond them is shown plain.
"""

import re
from html import escape

from .cache import remembered

MAX_LENGTH = 20_000
MAX_LINE_LENGTH = 500
MAX_BLANK_RUN = 120

# Pygments' name for each language, then the others that fences give it.
_LANGUAGES = """
    bash sh shell zsh, batch bat cmd, c h, clojure clj, cmake, console shell-session, cpp c++ hpp, csharp cs c#, css,
    dart, diff patch, docker dockerfile, elixir ex, erlang, fortran, fsharp f#, go golang, graphql, groovy gradle,
    haskell hs, html vue svelte, http, ini cfg env, java, javascript js mjs, json jsonc jsonl json5, jsx, julia,
    kotlin kt, latex tex, lua, make makefile, markdown md, matlab, nasm asm, nginx, nix, objective-c objc, ocaml,
    perl, php, postgresql postgres, powershell ps1 pwsh, protobuf proto, pycon, python py python3, r,
    ruby rb, rust rs, scala, scheme, scss, solidity, sql sqlite mysql tsql, swift, terraform tf hcl, toml, tsx,
    typescript ts, vbnet vb vba, xml svg, yaml yml, zig
"""
LEXER_NAMES = {alias: names[0] for names in map(str.split, _LANGUAGES.split(",")) for alias in names}

_EXCESS = re.compile(rf"^.{{{MAX_LINE_LENGTH + 1}}}|(?<!\s)\s{{{MAX_BLANK_RUN + 1}}}", re.MULTILINE)


def highlight(code: str, language: str) -> str:
    """The code as HTML with exactly the same text, its tokens in spans of Pygments' short classes."""
    # A fence may name a file as well, as in `python:app.py`.
    lexer_name = LEXER_NAMES.get(language.partition(":")[0].lower())
    if lexer_name is None or len(code) > MAX_LENGTH:
        return escape(code, quote=False)
    return _highlight(code, lexer_name)


@remembered(megabytes=16)
def _highlight(code: str, lexer_name: str) -> str:
    # Pygments loads only when there is code to colour, and so off the event loop.
    from pygments import format as format_tokens
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    if _EXCESS.search(code):
        return escape(code, quote=False)
    # Without `startinline`, PHP has no colours until it meets an opening tag.
    lexer = get_lexer_by_name(lexer_name, stripnl=False, startinline="<?" not in code)
    tokens = list(lexer.get_tokens(code + "\n"))
    # Lexers are free to drop or add characters, and some do.
    if "".join(text for _, text in tokens) != code + "\n":
        return escape(code, quote=False)
    return format_tokens(tokens, HtmlFormatter(nowrap=True)).removesuffix("\n")
