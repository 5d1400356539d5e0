"""Every metric."""
