"""Markdown as language models write it, turned into safe HTML in which none of their words is missing."""

from .document import render
from .growing import Growing, is_quick_whole

__all__ = ["Growing", "is_quick_whole", "render"]
