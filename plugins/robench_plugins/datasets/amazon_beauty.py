"""Amazon's reviews of beauty products, in sequence."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from robench import Dataset, InputError
from robench.reading import PublishedData, ReadOptions, RemoteFile, open_text, read_ratings

SITE = "https://raw.githubusercontent.com/KingGugu/TiCoSeRec/302b2959f27bb16bb77acae5a471de82819bd1bd/data/Beauty"
CHECKSUMS = {
    "Beauty_item_org_rank.txt": "b95614189df525e1eb69dad579e84c6086468f2bb42dab894038949240307c4f",
    "Beauty_time_org_rank.txt": "4e6a6e30f9dba1985ad9adae79a891df6b403e2132f0422a6f6e88f67d1fcc75",
}


class AmazonBeauty(PublishedData):
    """McAuley, Targett, Shi and van den Hengel, "Image-Based Recommendations on Styles and Substitutes", SIGIR 2015.

    198,502 interactions of 22,363 users with 12,101 products. Times are days, and within a day the files' order is
    kept. Papers on sequential recommenders use `split: {by: last}`.
    """

    folder: ClassVar[str] = "amazon-beauty"
    files: ClassVar[tuple[RemoteFile, ...]] = tuple(
        RemoteFile(name, f"{SITE}/{name}", sha256) for name, sha256 in CHECKSUMS.items()
    )
    terms: ClassVar[str] = (
        "No licence is stated, so do not redistribute it. Cite McAuley et al. 2015, and for its preparation "
        "Dang et al. 2023."
    )

    def read(self, *paths: Path) -> Dataset:
        dataset = read_ratings(paths[0], ReadOptions(layout="lists"))
        ratings = dataset.ratings
        with open_text(paths[1]) as lines:
            by_user = {cells[0]: cells[1:] for cells in map(str.split, lines) if cells}
        histories = [by_user.get(user, []) for user in dataset.user_ids]
        times = [time for history in histories for time in history]
        if list(map(len, histories)) != ratings.user_counts.tolist() or not all(map(str.isdecimal, times)):
            raise InputError(f"{paths[1]}: expected a time in seconds for each item in {paths[0].name}")
        in_sequence = np.array(times, dtype=np.float64)
        return replace(
            dataset, ratings=replace(ratings, times=in_sequence[ratings.indptr[ratings.users] + ratings.order])
        )
