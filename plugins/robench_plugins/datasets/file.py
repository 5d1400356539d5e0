"""A user's own log."""

from pathlib import Path

from pydantic import PositiveInt

from robench import Dataset, DataSource
from robench.reading import ReadOptions, read_ratings


class File(ReadOptions, DataSource):
    """Ratings from delimited text, JSON lines or Parquet. `robench inspect FILE` shows how a file is read."""

    path: Path
    """The file, relative to the suite."""
    core: PositiveInt = 1
    """Drop users and items with fewer ratings than this, until none is left."""

    def load(self) -> Dataset:
        dataset = read_ratings(self.path, self)
        return dataset.core(self.core) if self.core > 1 else dataset
