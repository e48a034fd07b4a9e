"""Every lookup starts from the user, so nobody can reach what is someone else's."""
