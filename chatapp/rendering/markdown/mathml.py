"""LaTeX to MathML that a page without inline styles can show."""

import re

import nh3
from math_core import LatexError, LatexToMathML

MAX_LENGTH = 4000
MAX_NESTING = 250

_CONVERTER = LatexToMathML(
    allow_unreliable_rendering=True,
    fancy_error=False,
    macros={
        "label": r"\qquad\text{[#1]}",
        "substack": r"\begin{subarray}{c}#1\end{subarray}",
        "tag": r"\qquad\text{(#1)}",
    },
)
_CLEANER = nh3.Cleaner(
    tags={
        *("math", "menclose", "mfrac", "mi", "mmultiscripts", "mn", "mo", "mover", "mpadded", "mphantom"),
        *("mprescripts", "mroot", "mrow", "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd"),
        *("mtext", "mtr", "munder", "munderover", "b", "code", "i", "s", "u"),
    },
    attributes={
        "*": {
            *("accent", "accentunder", "class", "columnspan", "depth", "display", "displaystyle", "form", "height"),
            *("largeop", "linethickness", "lspace", "mathcolor", "mathsize", "mathvariant", "maxsize", "minsize"),
            *("movablelimits", "notation", "rspace", "scriptlevel", "stretchy", "symmetric", "voffset", "width"),
        }
    },
)
_STYLE_ATTRIBUTES = {"color": "mathcolor", "font-size": "mathsize"}
_STYLE_CLASSES = {
    ("text-align", "left"): "math-left",
    ("text-align", "right"): "math-right",
    ("padding-left", "0"): "math-flush-left",
    ("padding-right", "0"): "math-flush-right",
    ("border-left", "0.05em"): "math-rule-left",
    ("border-right", "0.05em"): "math-rule-right",
    ("border-top", "0.05em"): "math-rule-top",
}

# A macro can nest far deeper than its text shows, and a reference has no other formula to refer to.
_UNSUPPORTED = re.compile(r"\\(?:[a-z]*command|[gex]?def|let|Declare[A-Za-z]*|(?:eq)?ref)(?![A-Za-z])")
_NESTING = re.compile(r"[{^_]|\\[A-Za-z]")
_NUMBERED = re.compile(r"(\\(?:begin|end)\{(?:align|alignat|equation|gather|multline))}")
_PERCENT = re.compile(r"(\\.)|%")
_STYLE = re.compile(r' style="([^"<>]*)"(?=[^<>]*>)')
_DECLARATION = re.compile(r"([a-z-]+): ?([^ ;]+)")


def to_mathml(latex: str, *, is_display: bool) -> str | None:
    """One `math` element, or None for a formula that cannot be shown faithfully."""
    # The converter recurses, and overflowing its stack ends the process.
    if len(latex) > MAX_LENGTH or len(_NESTING.findall(latex)) > MAX_NESTING or _UNSUPPORTED.search(latex):
        return None
    # A percent sign would hide the rest of its line, and automatic numbers would begin at (1) in every formula.
    latex = _PERCENT.sub(lambda found: found[1] or r"\%", latex)
    latex = _NUMBERED.sub(r"\1*}", latex).replace("\n", " ")
    try:
        mathml = _CONVERTER.convert_with_local_state(latex, displaystyle=is_display)
    except LatexError:
        return None
    return _CLEANER.clean(_STYLE.sub(_as_attributes, mathml))


def _as_attributes(style: re.Match[str]) -> str:
    declarations = _DECLARATION.findall(style[1])
    attributes = {_STYLE_ATTRIBUTES[name]: value for name, value in declarations if name in _STYLE_ATTRIBUTES}
    if classes := [_STYLE_CLASSES[declaration] for declaration in declarations if declaration in _STYLE_CLASSES]:
        attributes["class"] = " ".join(classes)
    return "".join(f' {name}="{value}"' for name, value in attributes.items())
