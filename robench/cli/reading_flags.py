"""The flags of every command that reads a ratings file."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from robench.errors import InputError

RatingsFile = Annotated[Path, typer.Argument(metavar="FILE", help="Delimited text, JSON lines or Parquet.")]


def _flag(kind: Any, *names: str, text: str, metavar: str | None = None) -> Any:
    option = typer.Option(*names, help=text, metavar=metavar, show_default=False, rich_help_panel="Reading the file")
    return Annotated[kind | None, option]


# By the fields of ``ReadOptions``, which is too slow to import for ``--help``.
FLAGS = {
    "layout": _flag(str, text="lists if each line is a user and their items.", metavar="table|lists"),
    "columns": _flag(
        str,
        text="Which column is the user, item, rating, count, time and fraud label: "
        "user=buyer,item=3,rating=none, or in the file's order, item,user,-,rating.",
    ),
    "separator": _flag(str, text="The text between cells, or tab, semicolon, comma, pipe or space."),
    "encoding": _flag(str, text="Such as cp1252 or utf-16, if the file is not UTF-8."),
    "header": _flag(bool, "--header/--no-header", text="Whether the first row names the columns."),
    "skip": _flag(int, text="The number of lines above the table."),
    "quotes": _flag(bool, "--quotes/--no-quotes", text="Whether double quotes enclose cells."),
    "backslash": _flag(bool, "--backslash", text='A quote inside a quoted cell is written \\".'),
    "decimal": _flag(str, text="The decimal mark: a point or a comma.", metavar=".|,"),
    "day_first": _flag(bool, "--day-first/--month-first", text="How to read a date like 01/02/2024."),
    "date_format": _flag(str, text="A strptime pattern for unusual dates."),
    "fraud_value": _flag(str, text="The label of fake rows, if it is not 1, true or yes."),
    "min_rating": _flag(float, text="Keep only the ratings from this value up."),
    "keep": _flag(
        list[str],
        text="Keep only these rows, as in event=cart,buy. Repeat it for more columns.",
        metavar="COLUMN=VALUES",
    ),
    "unrated": _flag(str, text="Drop the rows with this rating or a blank one.", metavar="VALUE|blank|none"),
}


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these flags, and hand them to its parameter ``options`` as ``ReadOptions``."""

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        from pydantic import ValidationError

        from robench.reading import ReadOptions

        try:
            options = ReadOptions(**{name: value for name in FLAGS if (value := arguments.pop(name)) is not None})
        except ValidationError as error:
            mistake = error.errors()[0]
            flag = str(mistake["loc"][0]).replace("_", "-")
            raise InputError(f"--{flag}: {mistake['msg'].removeprefix('Value error, ')}") from None
        command(options=options, **arguments)

    # A command imports ReadOptions only for type checkers, so that --help stays quick.
    signature = inspect.signature(command, annotation_format=Format.FORWARDREF)
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    flags = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in FLAGS.items()
    ]
    with_flags.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *flags]}
    return with_flags
