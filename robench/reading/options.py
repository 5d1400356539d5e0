"""What a user may state about a file. Whatever is left out is worked out, or refused if it is ambiguous."""

import io
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from robench.contracts.method import Parameters
from robench.errors import suggest

AUTO, EVERY = "auto", "all"
AS_LISTS = "state --layout lists if each line is a user and their items"
SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}

Column = Annotated[int, Field(ge=1, strict=True)] | str


class Columns(Parameters):
    """Each column by its name in the header, or by its position from 1."""

    user: Column = AUTO
    """Who rated."""
    item: Column = AUTO
    """What was rated."""
    rating: Column | None = AUTO
    """The rating. With `none`, every row is an interaction."""
    count: Column | None = AUTO
    """How often the user played, clicked or bought the item, in a log without ratings."""
    time: Column | None = AUTO
    """A timestamp or a date."""
    fraud: Column | None = AUTO
    """Marks the rows that are known to be fake. One such row makes its user a known fraudster."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, stated: Any) -> Any:
        """Accept ``user=buyer,item=3``, and the roles in the file's order, as in ``item,user,-,rating``."""
        if isinstance(stated, str):
            stated = stated.split(",")
        if isinstance(stated, list | tuple):
            parts = [[word.strip() for word in str(part).split("=", 1)] for part in stated]
            pairs = [(part[0], part[1] if part[1:] else place) for place, part in enumerate(parts, 1) if part != ["-"]]
            in_order = not any(part[1:] for part in parts)
            if len(dict(pairs)) < len(pairs):
                raise ValueError("a role is given twice")
            stated = dict.fromkeys(["rating", "count", "time", "fraud"] if in_order else []) | dict(pairs)
        if not isinstance(stated, dict):
            return stated
        for role in stated.keys() - cls.model_fields.keys():
            raise ValueError(f"'{role}' is not a role, as in user=NAME: {suggest(str(role), cls.model_fields)}")
        return {role: None if column == "none" else column for role, column in stated.items()}


class ReadOptions(Parameters):
    """How to read a table of ratings."""

    layout: Literal["table", "lists"] = "table"
    """`table` has a row per rating. `lists` has a line per user: the user's id, and then their items in order."""
    columns: Columns = Columns()
    """Which column is which, such as `{user: buyer, item: 3, rating: none}` or `[item, user, "-", rating]`."""
    separator: Annotated[str, Field(min_length=1)] | None = None
    """The text between cells, or tab, semicolon, comma, pipe or space (any run of spaces and tabs)."""
    encoding: str = "utf-8"
    """The text encoding, such as cp1252 or utf-16."""
    header: bool | None = None
    """Whether the table starts with the names of its columns."""
    skip: NonNegativeInt | None = None
    """The number of lines above the table."""
    quotes: bool | None = None
    """Whether double quotes enclose cells. If false, they are text like any other."""
    backslash: bool = False
    """Whether a backslash stands before a quote inside a quoted cell. Otherwise that quote is doubled."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other mark may then group thousands."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    date_format: Annotated[str, Field(min_length=1)] | None = None
    """A strptime pattern for unusual dates."""
    fraud_value: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The value that marks a fake row, if it is not 1, true, yes, fake, fraud or spam."""
    min_rating: float | None = None
    """Keep only the ratings from this value up."""
    keep: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    """Keep only the rows with these values in these columns, such as `{event: [cart, buy]}`. `all` is every value."""
    unrated: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """Drop the rows with this rating or a blank one. `blank` drops only those, and `none` says that 0 is a rating."""

    @field_validator("keep", mode="before")
    @classmethod
    def _as_texts(cls, stated: Any) -> Any:
        """Accept ``event=cart,buy`` too, and a list of those."""
        if isinstance(stated, str | list | tuple):
            parts = [str(each).partition("=") for each in ([stated] if isinstance(stated, str) else stated)]
            if not all(values for _, _, values in parts):
                raise ValueError("expected a column and its values, as in event=cart,buy")
            stated = {column.strip(): values.split(",") for column, _, values in parts}
        if not isinstance(stated, dict):
            return stated
        listed = {column: each if isinstance(each, list | tuple) else [each] for column, each in stated.items()}
        return {str(column): tuple(map(str, values)) for column, values in listed.items()}

    @field_validator("separator")
    @classmethod
    def _spell_out(cls, separator: str | None) -> str | None:
        if separator and set(separator) & set('"\r\n\0'):
            raise ValueError("a separator cannot hold a quote or a line break")
        return separator and {**SEPARATORS, "\\t": "\t"}.get(separator.lower(), separator)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"unknown encoding '{encoding}': try utf-8, cp1252, latin-1 or utf-16") from None
        return encoding
