"""Amazon reviews with labelled spammers."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from robench import Dataset, InputError
from robench.reading import Columns, PublishedData, ReadOptions, RemoteFile, read_pairs, read_ratings

SITE = "https://raw.githubusercontent.com/Coder-Yu/SDLib/master/dataset/amazon"


class AmazonSpam(PublishedData):
    """The Amazon set of SDLib, the library of shilling detectors: 4,902 users and 16,885 items.

    Its labels are for users, so every rating by a spammer counts as spam.
    """

    folder: ClassVar[str] = "amazon-spam"
    files: ClassVar[tuple[RemoteFile, ...]] = (
        RemoteFile("profiles.txt", f"{SITE}/profiles.txt"),
        RemoteFile("labels.txt", f"{SITE}/labels.txt"),
    )
    terms: ClassVar[str] = "No licence is stated, so do not redistribute it. Credit SDLib (github.com/Coder-Yu/SDLib)."

    def read(self, *paths: Path) -> Dataset:
        dataset = read_ratings(paths[0], ReadOptions(columns=Columns(user=1, item=2, rating=3)))
        users, labels = read_pairs(paths[1])
        if unknown := set(labels) - {"0", "1"}:
            raise InputError(f"{paths[1]}: the label '{min(unknown)}' is neither 1, for a spammer, nor 0")
        spammers = set(users[labels == "1"])
        fraudsters = np.array([user in spammers for user in dataset.user_ids])
        reading = {**dataset.reading, "labelled_users_without_ratings": len(set(users) - set(dataset.user_ids))}
        return replace(dataset, fraudsters=fraudsters, spam=fraudsters[dataset.ratings.users], reading=reading)
