"""One module or package per middleware. `sieve` and `arguments` serve those that read what a model writes."""
