"""Seeded splits into training, validation and test ratings."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from robench.contracts.method import Parameters
from robench.data.dataset import Dataset
from robench.data.ratings import Ratings
from robench.errors import InputError
from robench.seeds import rng_for


class Parts(NamedTuple):
    train: Ratings
    validation: Ratings
    test: Ratings


class Split(Parameters):
    """Spam is never held out, and a random split leaves every user and item a training rating."""

    test: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The share of the ratings held out for testing."""
    validation: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share held out for methods to choose their settings on. It is 0 by default beside `test_file`."""
    per_user: bool = False
    """Take the shares from each user's ratings and not from the whole log."""
    test_file: Path | None = None
    """A file of user and item ids to use as the test set."""
    measure_on: Literal["test", "validation"] = "test"
    """Use `validation` while tuning: the test ratings are then left out altogether."""

    @property
    def validation_share(self) -> float:
        return 0 if self.test_file and "validation" not in self.model_fields_set else self.validation

    @model_validator(mode="after")
    def _leave_training_data(self) -> Self:
        if self.test + self.validation_share >= 1:
            raise ValueError("test and validation must add up to less than 1")
        if self.measure_on == "validation" and not self.validation_share:
            raise ValueError("measuring on validation data needs a validation share above 0")
        return self

    def apply(self, dataset: Dataset, seed: int) -> Parts:
        ratings = dataset.ratings
        order = rng_for(seed, "split").permutation(len(ratings))
        genuine = np.ones(len(ratings), dtype=bool) if dataset.spam is None else ~dataset.spam
        test = self._listed(dataset, self.test_file) if self.test_file else np.zeros(len(ratings), dtype=bool)
        free = genuine & ~test & ~_one_per_user_and_item(ratings, order[~test[order]])
        order = rng_for(seed, "hold out").permutation(len(ratings))
        if not self.test_file:
            test = self._draw(ratings, order[free[order]], genuine, self.test)
        validation = self._draw(ratings, order[(free & ~test)[order]], genuine, self.validation_share)
        train = ratings.select(~test & ~validation)
        if self.measure_on == "validation":
            test, validation = validation, np.zeros_like(validation)
        if not test.any() or not len(train):
            raise InputError("too few ratings to split: every user and item keeps one for training, and none is left")
        return Parts(train, ratings.select(validation), ratings.select(test))

    def _draw(self, ratings: Ratings, shuffled: np.ndarray, genuine: np.ndarray, share: float) -> np.ndarray:
        drawn = np.zeros(len(ratings), dtype=bool)
        if self.per_user:
            shuffled = shuffled[np.argsort(ratings.users[shuffled], kind="stable")]
            users = ratings.users[shuffled]
            quota = np.rint(share * np.bincount(ratings.users[genuine], minlength=ratings.n_users))
            drawn[shuffled] = np.arange(len(users)) - np.searchsorted(users, users) < quota[users]
        else:
            drawn[shuffled[: round(share * genuine.sum())]] = True
        return drawn

    @staticmethod
    def _listed(dataset: Dataset, path: Path) -> np.ndarray:
        from robench.reading import read_pairs  # duckdb is slow to import

        user_ids, item_ids = read_pairs(path)
        try:
            keys = dataset.user_indices(user_ids) * dataset.ratings.n_items + dataset.item_indices(item_ids)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        rated = dataset.ratings.pair_keys()
        if len(absent := np.flatnonzero(~np.isin(keys, rated))):
            user, item = user_ids[absent[0]], item_ids[absent[0]]
            raise InputError(f"{path}: user '{user}' has not rated item '{item}', so the pair cannot be held out")
        return np.isin(rated, keys)


def _one_per_user_and_item(ratings: Ratings, shuffled: np.ndarray) -> np.ndarray:
    kept = np.zeros(len(ratings), dtype=bool)
    for owners, count in ((ratings.users, ratings.n_users), (ratings.items, ratings.n_items)):
        last = np.full(count, -1)
        np.maximum.at(last, owners[shuffled], np.arange(len(shuffled)))
        kept[shuffled[last[last >= 0]]] = True
    return kept
