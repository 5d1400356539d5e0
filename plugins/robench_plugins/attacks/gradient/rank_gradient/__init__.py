"""robench's own attack."""
