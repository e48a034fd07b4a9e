"""One module or package per kind of backend. Each loads its SDK on first use, off the event loop."""
