"""What a plugin is given and what it must return."""
