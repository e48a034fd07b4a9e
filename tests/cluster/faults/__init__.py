"""Fifty people chat while things break, and then a checker looks for what was lost."""
