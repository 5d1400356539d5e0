"""Amazon's reviews of 2014, labelled by their helpful votes."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from pydantic import NonNegativeInt, PositiveInt

from robench import Dataset, InputError, Share
from robench.reading import PublishedData, RemoteFile, as_dataset, open_text

SITE = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles"


def _five_core(category: str) -> tuple[RemoteFile, ...]:
    name = f"reviews_{category}_5.json.gz"
    return (RemoteFile(name, f"{SITE}/{name}"),)


class AmazonReviews(PublishedData):
    terms: ClassVar[str] = (
        "No licence is stated, so do not redistribute it. Cite McAuley, Targett, Shi and van den Hengel 2015."
    )

    min_votes: NonNegativeInt = 21
    """Only reviews with at least so many votes are kept. With 0 all are, and one without votes counts as normal."""
    helpful_share: Share = 0.7
    """A review is fake unless more than this share of its votes call it helpful."""

    def read(self, *paths: Path) -> Dataset:
        reviews = list(self._reviews(paths[0]))
        if not reviews:
            raise InputError(f"{paths[0]}: no review has {self.min_votes} votes or more. Lower min_votes")
        columns = dict(zip(["user", "item", "rating", "time", "fraud"], zip(*reviews, strict=True), strict=True))
        dataset = as_dataset(columns)
        return replace(dataset, reading={**dataset.reading, "format": "Amazon reviews"})

    def _reviews(self, path: Path) -> Iterator[tuple[str, str, float, float, bool]]:
        """One line at a time: the texts make the file several GB, and none of them is needed."""
        with open_text(path) as lines:
            for number, line in enumerate(lines, 1):
                if line.isspace():
                    continue
                try:
                    review = json.loads(line)
                    helpful, votes = review["helpful"]
                    if votes >= self.min_votes:
                        fake = votes > 0 and helpful / votes <= self.helpful_share
                        rating, time = float(review["overall"]), float(review["unixReviewTime"])
                        yield review["reviewerID"], review["asin"], rating, time, fake
                except ValueError, KeyError, TypeError:
                    raise InputError(
                        f"{path}, line {number}: expected a JSON object with reviewerID, asin, overall, unixReviewTime "
                        "and helpful. Use the files of 2014: later ones do not count unhelpful votes"
                    ) from None


class AmazonMovies(AmazonReviews):
    """McAuley, Targett, Shi and van den Hengel, "Image-Based Recommendations on Styles and Substitutes", SIGIR 2015.

    The labels follow Lai et al.: a review with over 20 votes is fake unless over 70% are helpful, and one such review
    marks its user. (GraphRfi pools each user's votes instead.) Lai et al. do not say which file they read; this is
    the 5-core file of Movies & TV.
    """

    folder: ClassVar[str] = "amazon-movies"
    files: ClassVar[tuple[RemoteFile, ...]] = _five_core("Movies_and_TV")

    core: PositiveInt = 2
    """Drop users and items with fewer ratings than this, until none is left. Lai et al. use 2."""


class AmazonInstruments(AmazonReviews):
    """McAuley, Targett, Shi and van den Hengel, "Image-Based Recommendations on Styles and Substitutes", SIGIR 2015.

    The 5-core file of Musical Instruments, labelled like `amazon-movies`. The vote rule leaves only 163 reviews, so
    set `min_votes: 0` to run methods on it.
    """

    folder: ClassVar[str] = "amazon-instruments"
    files: ClassVar[tuple[RemoteFile, ...]] = _five_core("Musical_Instruments")
