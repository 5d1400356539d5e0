"""Item-based recommendation."""
