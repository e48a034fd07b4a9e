"""Replies as a model writes them to a programmer: prose, lists, code and tables, from Python's own help and library."""

import random
import re
import sysconfig
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

END = "END"
_TOKEN = re.compile(r" ?\w{1,7}|\s+|[^\w\s]{1,3}")


@cache
def _sentences() -> list[str]:
    found = re.findall(r"[A-Z][a-z ,;()\"-]{40,200}\.", " ".join(" ".join(topics.values()).split()))
    return [re.sub(r'"(\S+?)"', r"`\1`", sentence) for sentence in found]


@cache
def _source() -> list[str]:
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    return [line for path in paths for line in path.read_text().splitlines() if "```" not in line]


def markdown(tokens: int, seed: int) -> list[str]:
    """No two are alike, so no cache can answer for the renderer. The last token is `END`."""
    chance, pieces = random.Random(seed), []

    def said(count: int) -> str:
        return " ".join(chance.sample(_sentences(), count))

    def words(count: int) -> str:
        return " ".join(re.findall("[a-zA-Z]+", said(1))[:count])

    def code() -> str:
        start = chance.randrange(len(_source()) - 30)
        return "\n".join(["```python", *_source()[start : start + chance.randint(5, 25)], "```"])

    def steps() -> str:
        return "\n".join(f"{number}. **{words(2)}:** {said(1)}" for number in (1, 2, 3))

    def table() -> str:
        return "\n".join(["| Name | Use |", "|---|---|", *(f"| `{words(1)}` | {words(5)} |" for _ in range(4))])

    while len(pieces) < tokens:
        blocks = [said(2), f"## {words(3)}", code(), said(1), chance.choice([steps, table])(), ""]
        pieces += _TOKEN.findall("\n\n".join(blocks))
    return [*pieces[: tokens - 1], f"\n\n{END}"]
