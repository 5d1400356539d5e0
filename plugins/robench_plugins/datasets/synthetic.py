"""A generated log that behaves like a real one."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from robench import Dataset, DataSource, Ratings, Scale, require_memory

GENRES = 8
IN_GENRE = 0.7  # the share of a user's picks that come from their favourite genre
STARS = Scale((1.0, 2.0, 3.0, 4.0, 5.0))
YEAR = 365 * 86_400


class Synthetic(DataSource):
    """Ratings of 1 to 5 with long-tailed popularity and activity, latent tastes, biases and labelled fraudsters.

    Each user favours one genre, in their picks and in their ratings. Fraudsters give extreme ratings at random.
    """

    users: Annotated[int, Field(ge=2)] = 1000
    """The number of users."""
    items: Annotated[int, Field(ge=2)] = 300
    """The number of items."""
    ratings: PositiveInt | None = None
    """The number of ratings. By default 30 per user, or a quarter of the matrix if that is less."""
    fraudsters: Annotated[float, Field(ge=0, lt=1)] = 0.03
    """The share of the users who are labelled fraudsters."""
    seed: NonNegativeInt = 0
    """It fixes the data; a suite's seeds vary only the experiment."""

    @property
    def n_ratings(self) -> int:
        return self.ratings or max(min(30 * self.users, self.users * self.items // 4), self.users, self.items)

    @model_validator(mode="after")
    def _ratings_fit(self) -> Self:
        fewest, most = max(self.users, self.items), self.users * self.items // 2
        if not fewest <= self.n_ratings <= most:
            raise ValueError(f"ratings must be between {fewest} and {most} for so many users and items")
        return self

    def load(self) -> Dataset:
        require_memory(100 * self.n_ratings, f"a synthetic log of {self.n_ratings:,} ratings")
        rng = np.random.default_rng(self.seed)
        favourite, genre = rng.integers(GENRES, size=self.users), rng.integers(GENRES, size=self.items)
        users, items = np.divmod(self._pairs(favourite, genre, rng), self.items)

        values = 3.4 + rng.normal(0, 0.4, self.users)[users] + rng.normal(0, 0.4, self.items)[items]
        values += 0.4 * (favourite[users] == genre[items]) + rng.normal(0, 0.6, len(users))
        for _ in range(3):
            values += rng.normal(0, 0.6, self.users)[users] * rng.normal(0, 0.6, self.items)[items]
        fraudsters = rng.permutation(self.users) < round(self.fraudsters * self.users)
        spam = fraudsters[users]
        values[spam] = rng.choice([STARS.low, STARS.high], spam.sum(), p=[0.3, 0.7])
        times = 1.6e9 + np.rint(rng.uniform(0, YEAR, self.users)[users] + rng.exponential(YEAR / 12, len(users)))

        ratings = Ratings(users, items, STARS.snap(values), times, self.users, self.items, STARS)
        return Dataset(ratings, _ids("u", self.users), _ids("i", self.items), fraudsters, spam)

    def _pairs(self, favourite: np.ndarray, genre: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Distinct keys ``user * items + item`` in rising order, covering every user and item."""
        activity = rng.lognormal(0, 0.8, self.users)
        by_genre = np.argsort(genre, kind="stable")
        popularity = np.concatenate([[0], np.cumsum(1 / (rng.permutation(self.items) + 5) ** 0.9)])
        edges = popularity[np.searchsorted(genre[by_genre], np.arange(GENRES + 1))]

        cover = np.arange(max(self.users, self.items))
        keys = np.sort(rng.permutation(self.users)[cover % self.users] * self.items + cover % self.items)
        while (missing := self.n_ratings - len(keys)) > 0:
            draws = max(missing + missing // 4, self.n_ratings // 10)
            users = np.repeat(np.arange(self.users), rng.multinomial(draws, activity / activity.sum()))
            loyal = rng.random(draws) < IN_GENRE
            low = np.where(loyal, edges[favourite[users]], 0)
            high = np.where(loyal, edges[favourite[users] + 1], popularity[-1])
            picks = np.searchsorted(popularity[1:-1], rng.uniform(low, high), "right")
            drawn = np.sort(users * self.items + by_genre[picks])
            is_new = (np.diff(drawn, prepend=-1) > 0) & (keys.take(np.searchsorted(keys, drawn), mode="clip") != drawn)
            keys = np.sort(np.concatenate([keys, rng.permutation(drawn[is_new])[:missing]]))
        return keys


def _ids(prefix: str, count: int) -> np.ndarray:
    width = len(str(count - 1))
    return np.array([f"{prefix}{index:0{width}}" for index in range(count)], dtype=object)
