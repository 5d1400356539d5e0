"""Ratings that look like those of real users."""

import numpy as np

from robench import AttackContext


def like_any_rating(context: AttackContext, items: np.ndarray) -> np.ndarray:
    """Draws from a normal distribution fitted to all ratings."""
    return context.rng.normal(context.train.mean, context.train.values.std(), items.shape)


def like_item_ratings(context: AttackContext, items: np.ndarray) -> np.ndarray:
    """Draws from a normal distribution fitted to each item, or to all ratings if the item has under two."""
    train = context.train
    squares = np.bincount(train.items, (train.values - train.item_means[train.items]) ** 2, train.n_items)
    fitted = train.item_counts >= 2
    means = np.where(fitted, train.item_means, train.mean)
    spreads = np.where(fitted, np.sqrt(squares / np.maximum(train.item_counts, 1)), train.values.std())
    return context.rng.normal(means[items], spreads[items])
