"""Ratings for the methods that read 0 as unrated."""

import numpy as np

from robench import Ratings


def in_stars(ratings: Ratings) -> np.ndarray:
    """The values moved to the range 1 to 5, whatever their scale. A log without ratings has only 1s."""
    return (ratings.values - ratings.scale.low) / ratings.scale.star + 1
