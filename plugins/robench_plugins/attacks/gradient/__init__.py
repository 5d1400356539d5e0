"""Attacks that optimise their profiles on a copy of a recommender."""
