"""Reading the public web at a model's request."""
