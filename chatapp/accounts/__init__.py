"""Who may come in: the first run, sign-in, invitations and API keys."""
