"""What whoever runs the server does at its console: backups, a new key, and a check-up."""
