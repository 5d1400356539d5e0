"""Attacks that follow a fixed recipe and train nothing."""
