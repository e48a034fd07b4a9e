"""Sign-in, and the first run."""
