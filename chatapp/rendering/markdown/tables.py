"""Tables that scroll sideways and keep every cell."""

import re

from django.utils.translation import gettext as _

from .code import copy_button
from .masks import mask
from .parser import outline

MAX_PADDING = 50_000

_EMPTY_HEADER = re.compile("<th(?: [^>]*)?></th>")
_DELIMITER_ROW = re.compile(r"\n[ \t>]*+(?=[^\n|]*+\|)(?=[^\n-]*+-)([-:| \t]++)(?=\n|\Z)")


def protect(source: str) -> str:
    """Join the cells beyond a table's last column to that column, since the parser would drop them."""
    if "|" not in source or not (widths := [_cells(row) for row in _DELIMITER_ROW.findall(source)]):
        return source
    lines = source.replace("\\|", "?").split("\n")
    # Short rows are padded to the header's width, so a little text could ask for a vast table.
    if max(widths) * len(lines) > len(source) + MAX_PADDING:
        return mask(source, "|")
    # Counting is many times cheaper than asking the parser, and nearly always settles the matter.
    if max(map(_cells, lines)) <= min(widths):
        return source
    return _mask_surplus_cells(source)


def finish(html: str) -> str:
    if "<table>" not in html:
        return html
    for cell in ("<th", "<td"):
        html = html.replace(f'{cell} style="text-align: ', f'{cell} align="')
    html = _EMPTY_HEADER.sub("<td></td>", html)
    button = copy_button(_("Copy as CSV"), _("Copy as CSV"))
    html = html.replace("<table>", f'<div class="table">{button}<div tabindex="0"><table dir="auto">')
    return html.replace("</table>", "</table></div></div>")


def _cells(row: str) -> int:
    return row.strip(" \t")[1:-1].count("|") + 1


def _mask_surplus_cells(source: str) -> str:
    pieces: list[str] = []
    copied = last_cell_end = 0
    for event, _start, end in outline(source):
        if event == {"End": "TableCell"}:
            last_cell_end = end
        elif event == {"End": "TableRow"}:
            surplus = source[last_cell_end:end].rstrip().removesuffix("|")
            pieces += source[copied:last_cell_end], mask(surplus, "|")
            copied = last_cell_end + len(surplus)
    return "".join(pieces) + source[copied:]
