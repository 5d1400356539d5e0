"""robench's own detector: finding the blocs of similar users that move an item."""

from collections.abc import Iterator

import numpy as np
from pydantic import PositiveFloat

from robench import Detector, Ratings, TrainingData

PRIOR = 5.0  # ratings' worth of shrinkage on the means of items and users
TRAIT_ODDS = 4.0  # how many times as likely an honest item may be to draw some kind of user
LOCKSTEP_ODDS = 4.0  # the same for the raters of another item
POPULARITY_CLASSES = 4
LOCKSTEP_RATINGS = 20  # per user, which keeps the search for pairs linear
INTERACTION_PUSH = 0.15  # in stars, so that one limit serves rating models and ranking models
LONG_HISTORY = 20  # so many more ratings raise the score that deletes a user by one limit
PEELS = (0.3, 0.3, 0.0)  # each round deletes only down to this share of its highest score


class Bloc(Detector):
    """robench's own detector, described in docs/own-methods.md. It reads no labels.

    A bloc is a set of raters who push an item the same way and who are alike: in activity, harshness, extremeness or
    taste for the obscure, or in pushing some other item too. Its score is the evidence that it is too large for chance,
    in nats, times the stars by which it moves the item. A user is as suspect as their worst rating's blocs.
    """

    limit: PositiveFloat = 2.0
    """The highest score that a rating's blocs may add up to, in nats times stars. Lower is stricter."""

    def suspicion(self, data: TrainingData) -> np.ndarray:
        return self.examine(data.train, ranking=data.train.scale.implicit)[1]

    def examine(self, ratings: Ratings, ranking: bool) -> tuple[np.ndarray, np.ndarray]:
        """A mask of the ratings to keep, and each user's suspicion. Users above the limit keep nothing.

        The worst go first and the rest are scored again. That clears the honest users who only resembled them, and
        uncovers the blocs that they made look usual.
        """
        kept, convicted = np.ones(len(ratings), dtype=bool), np.zeros(ratings.n_users)
        suspicion = convicted
        # A long history has more chances to fall into some bloc, and more to lose.
        doubt = 2 + ratings.user_counts / LONG_HISTORY
        for peel in PEELS:
            if not kept.any():
                break
            scores, suspicion = np.zeros(len(ratings)), np.zeros(ratings.n_users)
            scores[kept] = sum(_scores_by_kind(ratings.select(kept), ranking))
            np.maximum.at(suspicion, ratings.users, scores / doubt[ratings.users])
            bar = max(self.limit, peel * scores.max())
            if not (worst := scores > bar).any():
                break
            guilty = np.bincount(ratings.users[worst], minlength=ratings.n_users) > 0
            convicted = np.maximum(convicted, guilty * suspicion)
            kept &= ~worst & (convicted <= self.limit)[ratings.users]
        return kept, np.maximum(convicted, suspicion)


def _scores_by_kind(ratings: Ratings, ranking: bool) -> Iterator[np.ndarray]:
    from robench_plugins.detectors.bloc import kernels  # numba is slow to import

    users, items = ratings.users.astype(np.intp), ratings.items.astype(np.intp)
    masses, activity = ratings.item_counts + PRIOR, ratings.user_counts[users]

    def beyond_item(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(items, values, ratings.n_items) / masses)[items]

    def elsewhere(values: np.ndarray) -> np.ndarray:
        """The user's shrunk mean over their other ratings, so that no rating is judged by itself."""
        centred = values - values.mean()
        return (np.bincount(users, centred)[users] - centred) / (activity - 1 + PRIOR)

    traits = [np.log(activity)]
    if ranking:
        camps, pushes = 2 * items + 1, np.full(len(items), INTERACTION_PUSH)
    else:
        stars = (ratings.values.astype(np.float64) - ratings.mean) / ratings.scale.star
        deviations = beyond_item(stars)
        generosity = elsewhere(deviations)
        traits += [generosity, elsewhere(np.abs(deviations)), elsewhere(np.log(masses)[items])]
        residuals = beyond_item(stars - generosity)
        camps, pushes = 2 * items + (residuals > 0), np.abs(residuals)

    peers = _peer_classes(ratings.item_counts)
    for trait in traits:
        standard = (trait - trait.mean()) / max(trait.std(), 1e-6)
        yield kernels.trait_blocs(camps, standard, pushes, peers, masses, TRAIT_ODDS)

    chosen = kernels.strongest(ratings.indptr, pushes / masses[items], LOCKSTEP_RATINGS)
    scores = np.zeros(len(ratings))
    scores[chosen] = kernels.lockstep_blocs(users[chosen], camps[chosen], pushes[chosen], masses, LOCKSTEP_ODDS)
    yield scores


def _peer_classes(item_counts: np.ndarray) -> np.ndarray:
    """Camps are compared with those on the same side of items about as popular. Each class has as many ratings."""
    rarer = np.cumsum(np.bincount(item_counts, item_counts))[item_counts] / item_counts.sum()
    classes = np.ceil(POPULARITY_CLASSES * rarer).astype(np.intp)
    return (2 * classes[:, None] + np.arange(2)).ravel()
