"""Auditing a user's own log with no YAML."""
