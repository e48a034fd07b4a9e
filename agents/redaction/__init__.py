"""What the `redact` middleware is made of: `finders` spot private values, and `placeholders` stand in for them."""
