"""Markdown as language models write it, turned into safe HTML in which none of their words is missing."""

from .document import render
from .growing import Growing

__all__ = ["Growing", "render"]
