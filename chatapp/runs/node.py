"""This process, as one of any number that serve a site."""

import asyncio

draining = asyncio.Event()
"""It has been told to end, and takes no new work."""
