"""The measures of a log that defaults depend on. Users and items without a rating do not count."""

import numpy as np

from robench import Ratings


def per_user(ratings: Ratings) -> float:
    return max(len(ratings), 1) / _active(ratings.user_counts)


def density(ratings: Ratings) -> float:
    """The share of all pairs that is rated."""
    return per_user(ratings) / _active(ratings.item_counts)


def audience(ratings: Ratings) -> float:
    """How many users have rated the item of a typical rating."""
    return max(float(ratings.item_counts @ ratings.item_counts), 1) / max(len(ratings), 1)


def audience_share(ratings: Ratings) -> float:
    return audience(ratings) / _active(ratings.user_counts)


def epochs_for(ratings: Ratings, when_full: float, fewest: int, most: int) -> int:
    """In a sparse log a random unrated item seldom teaches anything, so more are needed."""
    return min(max(round(when_full / density(ratings) ** 0.5), fewest), most)


def _active(counts: np.ndarray) -> int:
    return int(np.count_nonzero(counts)) or 1
