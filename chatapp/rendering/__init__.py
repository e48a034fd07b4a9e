"""Parts to HTML."""
