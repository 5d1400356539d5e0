"""From YAML to a validated suite."""
