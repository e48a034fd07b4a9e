"""The admin site itself. Each app registers its own pages with it."""
