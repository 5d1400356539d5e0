"""FRAUDAR."""
