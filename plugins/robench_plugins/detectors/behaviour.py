"""The behavioural score of SpEagle."""

from collections.abc import Iterator

import numpy as np

from robench import Detector, Ratings, Skip, TrainingData

DAY, BURST = 86_400, 28  # seconds, and days
GAPS = (1, 2, 5, 8, 14, 33)  # days at which a bin of pauses ends; longer ones are ignored


class Behaviour(Detector):
    """Rayana and Akoglu, "Collective Opinion Spam Detection: Bridging Review Networks and Metadata", KDD 2015: the
    prior of a user, without the features of text and without belief propagation. It reads no labels.

    A user is suspect for many ratings in a day, a short life, regular pauses, many high or many low ratings, ratings
    far from the items' means, and ratings that vary little. It uses those that the log has, times or ratings or both.
    So its result on injected users depends on the threat's `timing`.
    """

    def suspicion(self, data: TrainingData) -> np.ndarray:
        train = data.train
        features = [*of_times(train), *of_ratings(train)]
        if not features:
            raise Skip("behaviour needs times or ratings, and this log has neither")
        unusual = [share_as_suspect(values[train.user_counts > 0], high) for values, high in features]
        suspicion = np.zeros(train.n_users)
        suspicion[train.user_counts > 0] = 1 - np.sqrt(np.mean(np.square(unusual), 0))
        return suspicion


def share_as_suspect(values: np.ndarray, high: bool) -> np.ndarray:
    """Of the other users if high values are suspect, and of all users if low ones are, as in the authors' code."""
    values = values.round(9)  # so that equal values tie
    if high:
        return 1 - (1 + np.searchsorted(np.sort(values), values)) / len(values)
    return np.searchsorted(np.sort(values), values, "right") / len(values)


def of_times(ratings: Ratings) -> Iterator[tuple[np.ndarray, bool]]:
    """Each feature by user, and whether high values are the suspect ones."""
    if ratings.times is None or not len(ratings) or not np.ptp(ratings.times):
        return
    users, n_users = ratings.users, ratings.n_users
    days = (ratings.times // DAY)[np.lexsort((ratings.times, users))]
    same_user, pauses = np.diff(users) == 0, np.diff(days)
    starts, busiest = np.flatnonzero(np.append(True, ~same_user | (pauses > 0))), np.zeros(n_users)
    np.maximum.at(busiest, users[starts], np.diff(starts, append=len(users)))
    yield busiest, True
    users, pauses = users[1:][same_user], pauses[same_user]
    yield (1 - np.bincount(users, pauses, n_users) / BURST).clip(0), True
    short = pauses < GAPS[-1]
    yield entropy(users[short], np.digitize(pauses[short], GAPS), n_users), False


def of_ratings(ratings: Ratings) -> Iterator[tuple[np.ndarray, bool]]:
    if (scale := ratings.scale).implicit:
        return
    values, middle = ratings.values, (scale.low + scale.high) / 2
    for each in (values > middle, values < middle, abs(values - ratings.item_means[ratings.items])):
        yield np.bincount(ratings.users, each, ratings.n_users) / ratings.user_counts.clip(1), True
    yield entropy(ratings.users, scale.level_of(values), ratings.n_users), False


def entropy(users: np.ndarray, bins: np.ndarray, n_users: int) -> np.ndarray:
    width = int(bins.max(initial=0)) + 1
    pairs, counts = np.unique(users.astype(np.int64) * width + bins, return_counts=True)
    shares = counts / np.bincount(users, minlength=n_users)[pairs // width]
    return np.bincount(pairs // width, -shares * np.log(shares), n_users)
