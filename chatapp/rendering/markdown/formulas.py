"""Finding formulas among prose, prices and shell variables."""

import re
from html import escape, unescape

from .cache import remembered
from .masks import FORMULA_END, FORMULA_START, mask, unmask
from .mathml import to_mathml

# No formula holds a backtick or a blank line, so a stray delimiter cannot reach out of code or out of its block.
# Every body stops at the next delimiter of its kind, which keeps the search linear.
_NEXT_LINE = r"\n(?![ \t>]*+(?:\n|~~~))"
_FORMULA = re.compile(
    rf"""
      \\ (?<!\\\\) \( (?: [^\\`\n] | \\[^()`\n] | \\?{_NEXT_LINE} )++ \\\)
    | \\ (?<!\\\\) \[ (?! (?<!\n\\\[) (?:[^\W_]|[ ,.-])*+ \\] )     # In a line, \[1\] is a pair of escaped brackets.
                      (?: [^\\`\n] | \\[^][`\n] | \\?{_NEXT_LINE} )++ \\]
    | \$ (?<![\\$]\$) \$ (?! [,.)] | [ ]*+\|[ ] )                   # Restaurants are rated $$, also in tables
                      (?! [ ]*+\n [ ]*+ (?:[-*]|[0-9]+\.) [ ] [^$\n]++ \$ )     # and in lists.
                      (?: [^\\`\n$] | \\[^`\n] | \\?{_NEXT_LINE} )++ \$\$
    | \$ (?<![\\$A-Za-z0-9]\$) (?! [\s,)"'] | \|[ ] )
                      (?! [0-9] [0-9.,]*+ (?: ; | [ ][a-z]{{2,}}+[ ]\w ) )      # A number and then prose is a price.
                      (?: [^\\`\n$] | \\[^`\n] )++ (?<![\s("]) (?<!\s[*_[]) (?<!\s\*\*) \$
                      (?! [0-9] | (?<![A-Za-z0-9)}}]\$) [A-Za-z{{] )            # Neither $20-$30 nor $HOME/$USER.
    """,
    re.VERBOSE,
)
_MARKED = re.compile(f"(<code>[^<]*)|{FORMULA_START}([^<{FORMULA_START}{FORMULA_END}]*+){FORMULA_END}")


def protect(source: str) -> str:
    """Mark what looks like a formula and mask its Markdown, leaving the indents and quote marks to the parser."""
    if "$" not in source and "\\" not in source:
        return source
    return _FORMULA.sub(lambda found: FORMULA_START + mask(found[0], "&\\*_[]|#+-=") + FORMULA_END, source)


def finish(html: str) -> str:
    """Typeset the marked formulas that turned out not to be in code."""
    if FORMULA_START not in html:
        return html
    return _MARKED.sub(lambda found: found[1] or _typeset(found[2]), html)


@remembered(megabytes=4)
def _typeset(marked: str) -> str:
    formula = unmask(unescape(marked))
    is_display = formula.startswith(("$$", "\\["))
    delimiter = 2 if is_display or formula.startswith("\\(") else 1
    mathml = to_mathml(formula[delimiter:-delimiter], is_display=is_display)
    if not mathml:
        return f'<code class="formula" dir="ltr">{escape(formula, quote=False)}</code>'
    # For copying a table. The later steps look for line breaks and footnote marks, and must find none in it.
    source = escape(" ".join(formula.split())).replace("^", "&#94;")
    return mathml.replace(">", f' data-tex="{source}">', 1)
