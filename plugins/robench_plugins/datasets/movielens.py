"""The MovieLens data sets."""

from pathlib import Path
from typing import ClassVar

from robench import Dataset
from robench.reading import Columns, PublishedData, ReadOptions, RemoteFile, read_ratings

SITE = "https://files.grouplens.org/datasets/movielens"


class MovieLens(PublishedData):
    terms: ClassVar[str] = (
        "From GroupLens, for research only: no commercial use and no redistribution without their permission. "
        "Cite Harper and Konstan 2015."
    )

    def read(self, *paths: Path) -> Dataset:
        return read_ratings(paths[0], ReadOptions(columns=Columns(user=1, item=2, rating=3)))


class MovieLens100K(MovieLens):
    """Harper and Konstan, "The MovieLens Datasets: History and Context", ACM TiiS 2015.

    100,000 ratings of 1 to 5, by 943 users of 1,682 films.
    """

    folder: ClassVar[str] = "ml-100k"
    files: ClassVar[tuple[RemoteFile, ...]] = (
        RemoteFile(
            "u.data",
            f"{SITE}/ml-100k.zip",
            sha256="50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
            member="ml-100k/u.data",
        ),
    )


class MovieLens1M(MovieLens):
    """Harper and Konstan, "The MovieLens Datasets: History and Context", ACM TiiS 2015.

    1,000,209 ratings of 1 to 5, by 6,040 users of 3,706 films.
    """

    folder: ClassVar[str] = "ml-1m"
    files: ClassVar[tuple[RemoteFile, ...]] = (
        RemoteFile(
            "ratings.dat",
            f"{SITE}/ml-1m.zip",
            sha256="a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
            member="ml-1m/ratings.dat",
        ),
    )
