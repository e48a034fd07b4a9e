"""One module per tool that admins can give an agent."""
