"""Profiles that were made elsewhere."""

from collections.abc import Collection
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from robench import Attack, AttackContext, Dataset, Goal, InputError, Profiles, Scale, method
from robench.reading import open_text, read_ratings, spreadsheet_text


class Listed(BaseModel, coerce_numbers_to_str=True):
    fake_users: dict[str, list[str]] = Field(min_length=1)


class Imported(Attack):
    """Fake profiles from a file with the columns user, item and rating, such as robench exports.

    The items are the data set's own ids. The user ids only group the rows: every fake user is a new account. The file
    is used whole, so list the items that it pushes as the threat's `targets`, and give a budget that covers it.

    A `.json` file is read as Zhang et al. published theirs with PamaCF: `fake_users` maps names to lists of items. An
    item that a list repeats counts once, and each gets the top rating.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    path: Path | None = None
    """The file, relative to the suite."""
    published: Literal["random", "bandwagon", "dp", "rev"] | None = None
    """In place of a file, one of the attacks in the data set `gowalla-fakes`."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.path) == bool(self.published):
            raise ValueError("give the path of a file, or the name of published profiles")
        return self

    @property
    def _name(self) -> str:
        return str(self.path or self.published)

    def check(self, dataset: Dataset) -> None:
        self._profiles(dataset.item_ids, dataset.ratings.scale)

    def craft(self, context: AttackContext) -> Profiles:
        return self._profiles(context.item_ids, context.train.scale)

    def _profiles(self, item_ids: np.ndarray, scale: Scale) -> Profiles:
        if not self.path:
            fakes = method("dataset", "gowalla-fakes", attack=self.published).load()
        elif ".json" in map(str.lower, self.path.suffixes[-2:]):
            return self._from_lists(self.path, item_ids, scale)
        else:
            fakes = read_ratings(self.path)
        rated = fakes.reading["rating_column"] != "none"
        if not rated and not scale.implicit:
            raise InputError(f"{self._name}: the data set has ratings, so the profiles need a column named 'rating'")
        if repeated := fakes.reading["duplicates"]:
            raise InputError(f"{self._name}: {repeated} row(s) repeat a user and an item. A profile rates an item once")
        ratings = fakes.ratings
        items = _rows(self._indices(fakes.item_ids, item_ids)[ratings.items], ratings.user_counts)
        used, values = items >= 0, np.full(items.shape, scale.high, dtype=np.float32)
        if rated:
            values[used] = ratings.values
        if ratings.times is None:
            return Profiles(items, values, "imported")
        times = np.zeros(used.shape)
        times[used] = ratings.times
        return Profiles(items, values, "imported", times=times)

    def _from_lists(self, path: Path, item_ids: np.ndarray, scale: Scale) -> Profiles:
        try:
            with open_text(path, "utf-8-sig") as file:
                lists = [dict.fromkeys(each) for each in Listed.model_validate_json(file.read()).fake_users.values()]
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise InputError(f'{path}: expected {{"fake_users": {{"name": [items]}}}}. {problem}') from None
        named = [item for each in lists for item in each]
        items = _rows(self._indices(named, item_ids), np.array([len(each) for each in lists]))
        return Profiles(items, np.full(items.shape, scale.high, dtype=np.float32), "imported")

    def _indices(self, named: Collection[str], item_ids: np.ndarray) -> np.ndarray:
        index = {item: position for position, item in enumerate(item_ids)}
        # An export spells some ids in a way that is safe in a spreadsheet.
        index = {spreadsheet_text(item): position for item, position in index.items()} | index
        if unknown := [item for item in named if item not in index]:
            examples = ", ".join(map(repr, item_ids[:3]))
            raise InputError(f"{self._name}: the data has no item {unknown[0]!r}; its item ids look like {examples}")
        return np.array([index[item] for item in named], dtype=np.int64)


def _rows(items: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    rows = np.full((len(lengths), lengths.max()), -1)
    rows[np.arange(lengths.max()) < lengths[:, None]] = items
    return rows
