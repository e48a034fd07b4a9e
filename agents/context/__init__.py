"""One module per context provider. `asides` serves those that ask a model for a text of their own."""
