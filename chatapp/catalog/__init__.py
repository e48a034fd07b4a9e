"""What admins configure, and how those rows become an `agents.Agent`."""
