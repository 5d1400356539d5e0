"""The worst case over a few unlike attacks and their disguises."""
