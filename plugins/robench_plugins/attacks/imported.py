"""Profiles that were made elsewhere."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from robench import Attack, AttackContext, Dataset, Goal, InputError, Profiles, Scale
from robench.reading import read_ratings, spreadsheet_text


class Imported(Attack):
    """Fake profiles from a file with the columns user, item and rating, such as robench exports.

    The items are the data set's own ids. The user ids only group the rows: every fake user is a new account. The file
    is used whole, so list the items that it pushes as the threat's `targets`, and give a budget that covers it.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    path: Path
    """The file, relative to the suite."""

    def check(self, dataset: Dataset) -> None:
        self._profiles(dataset.item_ids, dataset.ratings.scale)

    def craft(self, context: AttackContext) -> Profiles:
        return self._profiles(context.item_ids, context.train.scale)

    def _profiles(self, item_ids: np.ndarray, scale: Scale) -> Profiles:
        fakes = read_ratings(self.path)
        rated = fakes.reading["rating_column"] != "none"
        if not rated and not scale.implicit:
            raise InputError(f"{self.path}: the data set has ratings, so the profiles need a column named 'rating'")
        if repeated := fakes.reading["duplicates"]:
            raise InputError(f"{self.path}: {repeated} row(s) repeat a user and an item. A profile rates an item once")
        index = {item: position for position, item in enumerate(item_ids)}
        # An export spells some ids in a way that is safe in a spreadsheet.
        index = {spreadsheet_text(item): position for item, position in index.items()} | index
        if unknown := [item for item in fakes.item_ids if item not in index]:
            examples = ", ".join(map(repr, item_ids[:3]))
            raise InputError(f"{self.path}: the data has no item {unknown[0]!r}; its item ids look like {examples}")

        ratings = fakes.ratings
        used = np.arange(ratings.user_counts.max()) < ratings.user_counts[:, None]
        items, values = np.full(used.shape, -1), np.full(used.shape, scale.high, dtype=np.float32)
        items[used] = np.array([index[item] for item in fakes.item_ids])[ratings.items]
        if rated:
            values[used] = ratings.values
        if ratings.times is None:
            return Profiles(items, values, "imported")
        times = np.zeros(used.shape)
        times[used] = ratings.times
        return Profiles(items, values, "imported", times=times)
