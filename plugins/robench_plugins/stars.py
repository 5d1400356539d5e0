"""Ratings for the methods that read 0 as unrated."""

import numpy as np

from robench import Ratings


def in_stars(ratings: Ratings) -> np.ndarray:
    """The values moved to the range 1 to 5, whatever their scale. A log without ratings has only 1s."""
    return (ratings.values - ratings.scale.low) / ratings.scale.star + 1


def item_normals(ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each item's ratings, or of all ratings if the item has under two."""
    squares = np.bincount(ratings.items, (ratings.values - ratings.item_means[ratings.items]) ** 2, ratings.n_items)
    fitted = ratings.item_counts >= 2
    means = np.where(fitted, ratings.item_means, ratings.mean)
    return means, np.where(fitted, np.sqrt(squares / np.maximum(ratings.item_counts, 1)), ratings.values.std())
