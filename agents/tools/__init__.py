"""One module or package per tool that admins can give an agent."""
