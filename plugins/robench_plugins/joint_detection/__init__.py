"""Fraudster detectors that are trained together with a recommender."""
