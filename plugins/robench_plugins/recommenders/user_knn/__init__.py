"""User-based recommendation."""
