"""Agents that answer together."""

from agents.teams.team import Mode, Team

__all__ = ["Mode", "Team"]
