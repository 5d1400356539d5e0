"""YelpCHI."""

from pathlib import Path
from typing import ClassVar

from pydantic import PositiveInt

from robench import Dataset, InputError
from robench.reading import Columns, PublishedData, ReadOptions, RemoteFile, open_text, read_ratings


class YelpChi(PublishedData):
    """Mukherjee, Venkataraman, Liu and Glance, "What Yelp Fake Review Filter Might Be Doing?", ICWSM 2013; Rayana and
    Akoglu, "Collective Opinion Spam Detection", KDD 2015.

    A review is spam if Yelp's filter held it back, and one such review makes its author a fraudster.
    """

    folder: ClassVar[str] = "yelpchi"
    files: ClassVar[tuple[RemoteFile, ...]] = (RemoteFile("metadata"),)
    terms: ClassVar[str] = (
        "Ask its authors for it at https://shebuti.com/yelpchi-dataset/ and cite Mukherjee et al. 2013 "
        "and Rayana and Akoglu 2015."
    )

    core: PositiveInt = 2
    """Drop users and items with fewer ratings than this, until none is left. Lai et al. use 2."""

    def read(self, *paths: Path) -> Dataset:
        with open_text(paths[0]) as file:
            if file.readline().split()[2:3] == ["None"]:
                raise InputError(f"{paths[0]}: this copy has None for its ratings, so it cannot be used. {self.terms}")
        columns = Columns(user=1, item=2, rating=3, fraud=4, time=5)
        return read_ratings(paths[0], ReadOptions(columns=columns, separator=" ", header=False, fraud_value="-1"))
