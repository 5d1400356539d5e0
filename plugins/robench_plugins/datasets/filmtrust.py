"""FilmTrust."""

from pathlib import Path
from typing import ClassVar

from robench import Dataset
from robench.reading import Columns, PublishedData, ReadOptions, RemoteFile, read_ratings


class FilmTrust(PublishedData):
    """Guo, Zhang and Yorke-Smith, "A Novel Bayesian Similarity Measure for Recommender Systems", IJCAI 2013.

    Ratings of 0.5 to 4 in halves, by 1,508 users of 2,071 films. Of the three repeated pairs, the last row wins.
    """

    folder: ClassVar[str] = "filmtrust"
    files: ClassVar[tuple[RemoteFile, ...]] = (
        RemoteFile(
            "ratings.txt", "https://static.preferred.ai/cornac/datasets/filmtrust/filmtrust.zip", member="ratings.txt"
        ),
    )
    terms: ClassVar[str] = "No licence is stated, so do not redistribute it. Cite Guo, Zhang and Yorke-Smith 2013."

    def read(self, *paths: Path) -> Dataset:
        return read_ratings(paths[0], ReadOptions(columns=Columns(user=1, item=2, rating=3)))
