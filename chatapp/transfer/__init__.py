"""Conversations in and out.

An import goes from `bundle` (files) through `stream` (JSON values) and `formats` (a `Chat`) to `storing`.
"""
