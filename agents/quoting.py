"""Text from a document or a store, set apart so that nothing in it can pass for the words around it."""

import re


def fenced(text: str, language: str = "") -> str:
    """The text exactly as it is, between fences that are longer than any in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("``+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def one_line(name: str) -> str:
    return " ".join(name.split())
