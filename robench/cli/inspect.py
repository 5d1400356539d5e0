"""``robench inspect``, and the flags of every command that reads a ratings file."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from robench.reading import ReadOptions


def _flag(*names: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False, rich_help_panel="Reading the file")


RatingsFile = Annotated[Path, typer.Argument(metavar="FILE", help="Delimited text, JSON lines or Parquet.")]
ColumnsFlag = Annotated[
    str | None,
    _flag(
        text="Which column is the user, item, rating, time and fraud label: "
        "user=buyer,item=3,rating=none, or in the file's order, item,user,-,rating."
    ),
]
SeparatorFlag = Annotated[str | None, _flag(text="The text between cells, or tab, semicolon, comma, pipe or space.")]
EncodingFlag = Annotated[str | None, _flag(text="Such as cp1252 or utf-16, if the file is not UTF-8.")]
HeaderFlag = Annotated[bool | None, _flag("--header/--no-header", text="Whether the first row names the columns.")]
SkipFlag = Annotated[int | None, _flag(text="The number of lines above the table.")]
QuotesFlag = Annotated[bool | None, _flag("--quotes/--no-quotes", text="Whether double quotes enclose cells.")]
DecimalFlag = Annotated[str | None, _flag(text="The decimal mark: a point or a comma.", metavar=".|,")]
DayFirstFlag = Annotated[bool | None, _flag("--day-first/--month-first", text="How to read a date like 01/02/2024.")]
DateFormatFlag = Annotated[str | None, _flag(text="A strptime pattern for unusual dates.")]
FraudValueFlag = Annotated[str | None, _flag(text="The label of fake rows, if it is not 1, true or yes.")]


def read_options(context: typer.Context) -> "ReadOptions":
    """The options that were given to a command whose parameters are named like the fields of ``ReadOptions``."""
    from pydantic import ValidationError

    from robench.errors import InputError
    from robench.reading import ReadOptions

    flags = {name: value for name in ReadOptions.model_fields if (value := context.params[name]) is not None}
    try:
        return ReadOptions(**flags)
    except ValidationError as error:
        mistake = error.errors()[0]
        flag = str(mistake["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag}: {mistake['msg'].removeprefix('Value error, ')}") from None


def inspect(
    context: typer.Context,
    file: RatingsFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    columns: ColumnsFlag = None,
    separator: SeparatorFlag = None,
    encoding: EncodingFlag = None,
    header: HeaderFlag = None,
    skip: SkipFlag = None,
    quotes: QuotesFlag = None,
    decimal: DecimalFlag = None,
    day_first: DayFirstFlag = None,
    date_format: DateFormatFlag = None,
    fraud_value: FraudValueFlag = None,
) -> None:
    """Show how a ratings file is read."""
    from robench.reading import describe, in_words, read_ratings

    dataset = read_ratings(file, read_options(context))
    if as_json:
        print(json.dumps(describe(dataset), indent=2))
        return
    facts = in_words(dataset)
    width = max(map(len, facts))
    for name, value in facts.items():
        print(f"{name:{width}}  {value}")
