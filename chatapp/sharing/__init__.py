"""Links to a snapshot of a conversation."""
