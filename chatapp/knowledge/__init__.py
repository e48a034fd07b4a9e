"""The documents of collections and of conversations, and finding passages in them."""
