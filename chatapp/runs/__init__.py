"""Executing a turn and delivering it: commit, then publish."""
