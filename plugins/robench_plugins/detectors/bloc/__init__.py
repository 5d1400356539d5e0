"""The detector of blocs."""
