"""Seeded splits into training, validation and test ratings."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from robench.contracts.method import Parameters
from robench.data.dataset import Dataset, Part
from robench.data.ratings import Ratings, places_within
from robench.errors import InputError
from robench.seeds import rng_for


class Parts(NamedTuple):
    train: Ratings
    validation: Ratings
    test: Ratings


class Split(Parameters):
    """Spam is never drawn for holding out. Every user keeps a training rating, and at random so does every item."""

    by: Literal["random", "time", "last", "published"] = "random"
    """`time` holds out each user's latest share, `last` only the last, and `published` the data set's own files."""
    test: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The share of the ratings held out for testing."""
    validation: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share that methods stop and tune on. With 0, the default beside `test_file`, it is trained on."""
    per_user: bool = False
    """Draw the shares from each user's ratings and not from the whole log."""
    test_file: Path | None = None
    """A file to use as the test set. Its rows need not be in the data file too."""
    validation_file: Path | None = None
    """The same for the validation set."""
    measure_on: Literal["test", "validation"] = "test"
    """Use `validation` while tuning by hand: the test ratings are then left out altogether."""

    @property
    def validation_share(self) -> float:
        unstated = "validation" not in self.model_fields_set and not self.validation_file
        return 0 if self.test_file and unstated else self.validation

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.test + self.validation_share >= 1:
            raise ValueError("test and validation must add up to less than 1")
        if self.measure_on == "validation" and not self.validation_share:
            raise ValueError("measuring on validation data needs a validation share above 0")
        if self.by == "published" and (self.test_file or self.validation_file):
            raise ValueError("`by: published` uses the data set's own files, so give no others")
        usual = Split.model_fields
        if self.by in ("last", "published") and (
            self.test != usual["test"].default or self.validation not in (0, usual["validation"].default)
        ):
            raise ValueError(f"`by: {self.by}` takes no shares, other than `validation: 0`")
        return self

    def with_files(self, dataset: Dataset) -> Dataset:
        """The data with the rows of ``test_file`` and ``validation_file``."""
        files = [self.validation_file, self.test_file]
        if not any(files) or dataset.reading.get("held_out_files") == files:
            return dataset
        from robench.reading import with_held_out  # slow to import

        return replace(with_held_out(dataset, *files), reading={**dataset.reading, "held_out_files": files})

    def apply(self, dataset: Dataset, seed: int) -> Parts:
        dataset = self.with_files(dataset)
        parts, ratings = self._parts(dataset, seed), dataset.ratings
        if not self.validation_share:
            parts[parts == Part.VALIDATION] = Part.TRAIN
        if ratings.order is not None:  # without the gaps that would show where the test ratings were
            ratings = replace(ratings, order=places_within(ratings.users, parts == Part.TEST, ratings.order))
        train, validation, test = (ratings.select(parts == part) for part in Part)
        if self.measure_on == "validation":
            validation, test = validation.select(np.arange(0)), validation
        if not len(test) or not len(train):
            raise InputError("too few ratings to split: every user and item keeps one for training, and none is left")
        return Parts(train, validation, test)

    def for_tuning(self, dataset: Dataset, seed: int) -> Parts:
        """Without the test ratings. Models stop on one half of the validation ratings, and the other is measured."""
        if self.measure_on == "validation" or not self.validation_share:  # the winner will have none to stop on either
            share = self.validation_share or min(Split().validation, (1 - self.test) / 2)
            return self.model_copy(update={"validation": share, "measure_on": "validation"}).apply(dataset, seed)
        train, validation, _ = self.apply(dataset, seed)
        measured = rng_for(seed, "tuning").permutation(len(validation)) % 2 == 0
        if not measured.any():
            raise InputError("too few ratings to tune on: the split leaves none for validation")
        return Parts(train, validation.select(~measured), validation.select(measured))

    def _parts(self, dataset: Dataset, seed: int) -> np.ndarray:
        ratings = dataset.ratings
        from_files = self.by == "published" or self.test_file or self.validation_file
        if from_files and dataset.parts is None:
            raise InputError("this data set has no published split: give test_file and validation_file instead")
        parts = np.array(dataset.parts) if from_files else np.zeros(len(ratings), dtype=np.int8)
        if self.by == "published":
            return parts
        genuine = np.ones(len(ratings), dtype=bool) if dataset.spam is None else ~dataset.spam
        queue = (self._at_random if self.by == "random" else self._latest_first)(ratings, parts == Part.TRAIN, seed)
        drawn = (Part.TEST, self.test, self.test_file), (Part.VALIDATION, self.validation_share, self.validation_file)
        for part, share, file in drawn:
            if share and not file:
                parts[self._first_of(queue[(genuine & (parts == Part.TRAIN))[queue]], ratings, genuine, share)] = part
        return parts

    @staticmethod
    def _at_random(ratings: Ratings, free: np.ndarray, seed: int) -> np.ndarray:
        """The ratings that may be held out, in the order in which they are."""
        shuffled = rng_for(seed, "split").permutation(len(ratings))
        needed = _one_per_user_and_item(ratings, shuffled[free[shuffled]])
        shuffled = rng_for(seed, "hold out").permutation(len(ratings))
        return shuffled[~needed[shuffled]]

    def _latest_first(self, ratings: Ratings, free: np.ndarray, seed: int) -> np.ndarray:
        if not ratings.is_ordered:
            raise InputError(f"`by: {self.by}` needs times, or lists of items in order, and this log has neither")
        places = places_within(ratings.users, ~free, *ratings.clocks, rng_for(seed, "split").random(len(ratings)))
        queue = np.argsort(-places, kind="stable")
        return queue[places[queue] > 0]

    def _first_of(self, queue: np.ndarray, ratings: Ratings, genuine: np.ndarray, share: float) -> np.ndarray:
        if self.by == "random" and not self.per_user:
            return queue[: round(share * genuine.sum())]
        quotas = np.rint(share * np.bincount(ratings.users[genuine], minlength=ratings.n_users))
        users = ratings.users[queue]
        return queue[places_within(users) < (1 if self.by == "last" else quotas[users])]


def _one_per_user_and_item(ratings: Ratings, shuffled: np.ndarray) -> np.ndarray:
    kept = np.zeros(len(ratings), dtype=bool)
    for owners, count in ((ratings.users, ratings.n_users), (ratings.items, ratings.n_items)):
        last = np.full(count, -1)
        np.maximum.at(last, owners[shuffled], np.arange(len(shuffled)))
        kept[shuffled[last[last >= 0]]] = True
    return kept
