"""Links that lead only to the web or to mail, and that fetch nothing until they are clicked."""

import re
from html import escape, unescape
from urllib.parse import unquote

from pyromark import reference_definitions
from pyromark.event import BrokenLinkCallback

from .masks import ANY, MASKS, mask, unmask
from .parser import OPTIONS
from .prose import CJK

_ALLOWED = re.compile(r"https?://[^/]|mailto:.", re.IGNORECASE | re.ASCII)
_ADDRESS_IN_SOURCE = re.compile(r"://(?:_*+[^\s)\]|_])*+")
_ENCODED_MASKS = re.compile("(?:%EF%B7%[9A][0-9A-F])+")

_TITLE = '(?: title="(?P<title>[^"]*)")?'
_LINK = re.compile(f'<a href="(?P<url>[^"]*)"{_TITLE}>(?P<label>.*?)</a>', re.DOTALL)
_IMAGE = re.compile(f'<img src="(?P<url>[^"]*)" alt="(?P<label>[^"]*)"{_TITLE} />')

# CJK prose goes on after an address without a space, so CJK belongs to the address only where it begins a part of it.
_BARE = re.compile(
    rf"""
      <code>[^<]* | <a\ .*?</a>
    | (?P<bracket>{MASKS["<"]})? (?<![A-Za-z0-9._+-])
      (?: (?P<web> (?:https?://|www\.) (?=[\w[])
                   (?: (?<=[/=\#_(])\w+ | [^\W{CJK}] | &amp; | (?!{MASKS["<"]})[-.~:/?\#@!$'()*+,;=%[\]{ANY}] )++ )
        | (?P<mail> [A-Za-z0-9._+-]++ @ [A-Za-z0-9-]++ (?:\.[A-Za-z][A-Za-z0-9-]*+)++ (?!:\w) ) )
      (?(bracket)&gt;)
    """,
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"[][()]")


def protect(source: str) -> str:
    """Keep the underscores of addresses, and keep definitions visible, which the parser would swallow used or not."""
    if ":" not in source:
        return source
    source = _ADDRESS_IN_SOURCE.sub(lambda address: mask(address[0], "_"), source)
    return source.replace("]:", "]" + MASKS[":"])


def resolver(source: str) -> BrokenLinkCallback | None:
    """What gives `[text][label]` its address, in place of the definitions that `protect` hid from the parser."""
    if MASKS[":"] not in source:
        return None
    definitions = reference_definitions(source.replace(MASKS[":"], ":"), options=OPTIONS)
    targets = {
        label.casefold(): (definition["dest"], definition["title"] or "")
        for label, definition in definitions.items()
        if not label.startswith("^") and _ALLOWED.match(_address(definition["dest"]))
    }
    return lambda link: targets.get(link["reference"].casefold())


def finish(html: str) -> str:
    """Vet the links, turn images into links, and link bare addresses."""
    if "=" in html:
        html = _IMAGE.sub(_link, _LINK.sub(_link, html))
    if "@" in html or "://" in html or "www." in html:
        html = _BARE.sub(_bare_link, html)
    return html


def _link(link: re.Match[str]) -> str:
    url = _address(_ENCODED_MASKS.sub(lambda masks: unquote(masks[0]), unescape(link["url"])))
    title = unmask(link["title"] or "", as_html=True).replace("\n", " ")
    if _ALLOWED.match(url):
        # Links cannot nest, so an image inside one leaves only its words.
        label = _IMAGE.sub(lambda image: " ".join(filter(None, image.group("label", "title"))), link["label"])
        return _anchor(url, label if label.strip() else escape(url), title)
    refused = f"{escape(unquote(url).replace(chr(0), '%00'))} {title}".strip()
    return f"{link['label']} ({refused})" if refused else link["label"]


def _address(destination: str) -> str:
    """A destination unmasked, and without the angle brackets that its masking kept the parser from removing."""
    url = unmask(destination)
    return url[1:].removesuffix(">").removesuffix("%3E") if url.startswith("<") else url


def _bare_link(found: re.Match[str]) -> str:
    if found["mail"]:
        return _anchor(f"mailto:{found['mail']}", found["mail"])
    if not found["web"]:
        return found[0]
    written = unmask(found["web"].replace("&amp;", "&"))
    address = written if found["bracket"] else _without_punctuation(written)
    url = f"https://{address}" if written.startswith("www.") else address
    return _anchor(url, escape(address)) + escape(written[len(address) :])


def _without_punctuation(address: str) -> str:
    """The address up to a bracket that it did not open, less the punctuation of the sentence around it."""
    depth = 0
    for bracket in _BRACKET.finditer(address):
        depth += 1 if bracket[0] in "([" else -1
        if depth < 0:
            address = address[: bracket.start()]
            break
    return address.rstrip(".,:;!?'*_~(")


def _anchor(url: str, label: str, title: str = "") -> str:
    tooltip = f' title="{title}"' if title else ""
    return f'<a href="{escape(url)}"{tooltip} target="_blank" rel="noopener noreferrer">{label}</a>'
