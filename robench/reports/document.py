"""What a report is made of, whatever its format. All strings are plain text: each format escapes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple


class Link(NamedTuple):
    text: str
    target: str = ""  # nowhere, if it is empty
    tags: Sequence[str] = ()


@dataclass(frozen=True)
class TableCell:
    text: str
    value: float | None = None  # sorts the column, and aligns it as numbers
    margin: float | None = None  # half the width of the value's interval
    aside: str = ""  # lighter text after the main one
    remark: str = ""  # a warning about the row
    links: Sequence[Link] = ()  # on a web page they stand for the text, joined by " + "
    bold: bool = False
    mark: str = ""  # a sign after the text, which the table's note explains


BLANK = TableCell("")


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[2, 3, 4] = 2  # 1 is the document's title
    link: str = ""
    anchor: str = ""  # by default made from the text


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Script:
    """Python."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Links:
    items: Sequence[Link]  # only a web page shows them


@dataclass(frozen=True)
class Table:
    caption: str
    rows: Sequence[dict[str, TableCell | str]]  # by column name; a column that is blank throughout is left out
    note: str = ""
    minor: Sequence[str] = ()  # the columns that the terminal has no room for
    score: str = ""  # the column that decides the ranks
    bars: bool = False  # whether a page draws the score, which it does only where longer is better
    lead: str = ""  # the answer in a sentence, before the rows
    name: str = ""  # by which `robench report --table` finds it
    commands: Sequence[str] = ()  # that remake it

    @cached_property
    def columns(self) -> dict[str, list[TableCell]]:
        names = dict.fromkeys(name for row in self.rows for name in row)
        columns = {name: [_cell(row.get(name, BLANK)) for row in self.rows] for name in names}
        return {name: cells for name, cells in columns.items() if any(cell.text for cell in cells)}

    @property
    def cells(self) -> list[tuple[TableCell, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    @property
    def remarks(self) -> list[str]:
        return [f"{cell.text}: {cell.remark}" for cells in self.columns.values() for cell in cells if cell.remark]


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    margins: Sequence[float] | None = None
    style: Literal["line", "ceiling", "points"] = "line"
    names: Sequence[str] = ()  # written beside the points


@dataclass(frozen=True)
class Plot:
    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    large: bool = False


@dataclass(frozen=True)
class HeatMap:
    caption: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]


@dataclass(frozen=True)
class Folded:
    """Detail that a web page shows on request, and the terminal leaves out."""

    title: str
    blocks: Sequence[Block]


Figure = Plot | HeatMap  # drawn on web pages and exported as files; text formats leave them out
Block = Heading | Paragraph | Bullets | Command | Script | Links | Table | Figure | Folded


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    menu: Sequence[Link] = ()  # the main pages of its site, the front page first
    has_contents: bool = True  # a bar that leads to its headings


def unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Folded):
            yield Heading(block.title, 4)
            yield from unfolded(block.blocks)
        else:
            yield block


def with_tables(blocks: Iterable[Block], change: Callable[[Table], Table]) -> list[Block]:
    return [
        Folded(block.title, with_tables(block.blocks, change))
        if isinstance(block, Folded)
        else change(block)
        if isinstance(block, Table)
        else block
        for block in blocks
    ]


def is_numeric(cells: Sequence[TableCell]) -> bool:
    return any(cell.value is not None for cell in cells)


def _cell(content: TableCell | str) -> TableCell:
    return content if isinstance(content, TableCell) else TableCell(content)
