"""Ratings that look like those of real users."""

import numpy as np

from robench import AttackContext
from robench_plugins.stars import item_normals


def like_any_rating(context: AttackContext, items: np.ndarray) -> np.ndarray:
    """Draws from a normal distribution fitted to all ratings."""
    return context.rng.normal(context.train.mean, context.train.values.std(), items.shape)


def like_item_ratings(context: AttackContext, items: np.ndarray) -> np.ndarray:
    """Draws from a normal distribution fitted to each item."""
    means, spreads = item_normals(context.train)
    return context.rng.normal(means[items], spreads[items])
