"""Attacks that train a network to make profiles."""
