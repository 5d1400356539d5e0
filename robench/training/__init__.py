"""The one trainer, and what it needs from a model."""
