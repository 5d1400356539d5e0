"""Ratings and data sets in memory."""
