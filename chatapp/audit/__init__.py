"""Who changed what, and who approved what."""
