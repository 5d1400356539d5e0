"""Reading ratings from files and from memory, and fetching published data sets."""

from robench.reading.held_out import with_held_out
from robench.reading.options import Columns, ReadOptions
from robench.reading.published import PublishedData, RemoteFile
from robench.reading.reader import as_dataset, assumptions, describe, in_words, read_pairs, read_ratings, read_votes
from robench.reading.text import open_text
from robench.text import spreadsheet_text

__all__ = [
    "Columns",
    "PublishedData",
    "ReadOptions",
    "RemoteFile",
    "as_dataset",
    "assumptions",
    "describe",
    "in_words",
    "open_text",
    "read_pairs",
    "read_ratings",
    "read_votes",
    "spreadsheet_text",
    "with_held_out",
]
