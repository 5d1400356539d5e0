"""A document as terminal text and as Markdown."""

import re
import textwrap
from collections.abc import Callable, Sequence

from tabulate import tabulate

from robench.reports.document import (
    Block,
    Bullets,
    Command,
    Document,
    Heading,
    Paragraph,
    Script,
    Table,
    TableCell,
    is_numeric,
    unfolded,
)
from robench.text import printable

WIDTH = 110
NARROWEST_TEXT = 14


def to_terminal(document: Document) -> str:
    parts = [_underlined(document.title, "="), *map(_terminal_block, document.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_markdown(document: Document) -> str:
    parts = [f"# {_escaped(document.title)}", *map(_markdown_block, unfolded(document.blocks))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _terminal_block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return _underlined(text, "=" if level == 2 else "-")
        case Paragraph(text, warning):
            return _wrapped(text, "! " if warning else "")
        case Bullets(items):
            return "\n".join(_wrapped(item, "- ") for item in items)
        case Command(text):
            return f"  {printable(text)}"
        case Script(lines):
            return "\n".join(f"  {printable(line)}".rstrip() for line in lines)
        case Table():
            columns = {name: cells for name, cells in block.columns.items() if name not in block.minor}
            remarks = [_wrapped(remark, "! ") for remark in block.remarks]
            parts = [
                _wrapped(block.caption),
                _wrapped(block.lead),
                _grid(columns, "simple", printable, WIDTH),
                *remarks,
                _wrapped(block.note),
            ]
            return "\n".join(filter(None, parts))
    return ""


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Paragraph(text, warning):
            return f"{'> ' if warning else ''}{_escaped_line(text)}"
        case Bullets(items):
            return "\n".join(f"- {_escaped_line(item)}" for item in items)
        case Command(text):
            return _fenced([text], "sh")
        case Script(lines):
            return _fenced(lines, "python")
        case Table():
            caption = block.caption and f"**{_escaped(block.caption)}**"
            remarks = _markdown_block(Bullets(block.remarks))
            grid = _grid(block.columns, "pipe", _escaped)
            parts = [caption, _escaped_line(block.lead), grid, remarks, _escaped_line(block.note)]
            return "\n\n".join(filter(None, parts))
    return ""


def _fenced(lines: Sequence[str], language: str) -> str:
    fence = "```" + "`" * "".join(lines).count("`")
    return "\n".join([fence + language, *map(printable, lines), fence])


def _grid(
    columns: dict[str, list[TableCell]], style: str, escape: Callable[[str], str], width: int | None = None
) -> str:
    if not columns:
        return ""

    def text(cell: TableCell) -> str:
        stress = "**" * (cell.bold and style == "pipe")
        return f"{stress}{escape(cell.text)}{stress}{escape(f'{cell.mark} {cell.aside}')}".strip()

    texts = {name: list(map(text, cells)) for name, cells in columns.items()}
    words = [name for name, cells in columns.items() if not is_numeric(cells)]
    if width:
        texts = _fitted(texts, words, width)
    return tabulate(
        list(zip(*texts.values(), strict=True)),
        [escape(name) for name in texts],
        tablefmt=style,
        colalign=["left" if name in words else "right" for name in texts],
        disable_numparse=True,
    )


def _fitted(texts: dict[str, list[str]], words: list[str], width: int) -> dict[str, list[str]]:
    """Wrap the widest columns of words until the table fits."""
    widths = {name: max(len(name) + 2, *map(len, column)) for name, column in texts.items()}
    for _ in range(sum(widths.values()) + 2 * (len(widths) - 1) - width if words else 0):
        widest = max(words, key=widths.__getitem__)
        if widths[widest] > NARROWEST_TEXT:
            widths[widest] -= 1
    return {name: [textwrap.fill(text, widths[name]) for text in column] for name, column in texts.items()}


def _underlined(text: str, rule: str) -> str:
    return f"{_wrapped(text)}\n{rule * min(len(printable(text)), WIDTH)}"


def _wrapped(text: str, mark: str = "") -> str:
    indent = " " * len(mark)
    return textwrap.fill(printable(text), WIDTH, initial_indent=mark, subsequent_indent=indent, break_on_hyphens=False)


def _escaped(text: str) -> str:
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*_\[\]|$~#]|:(?=//)", r"\\\g<0>", text)


def _escaped_line(text: str) -> str:
    """At the start of a line, a sign or a number could also open a list."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _escaped(text.strip()))
