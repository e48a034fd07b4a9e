"""One module per context provider."""
