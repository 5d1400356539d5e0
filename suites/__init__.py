"""The suites that ship with robench."""
