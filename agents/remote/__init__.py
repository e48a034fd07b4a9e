"""Agents that live elsewhere. Each is set up as a backend, and loads its SDK on first use, off the event loop."""
