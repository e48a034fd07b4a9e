"""A module for each way in."""
