"""What a report says about a method, from its class, and the links that lead there."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from robench import registry
from robench.analysis.boards import Board
from robench.errors import InputError
from robench.reports.cells import Row
from robench.reports.document import Block, Bullets, Link, Paragraph, Table, TableCell, with_tables
from robench.reports.prices import CHEAPEST, SYSTEM
from robench.results import KINDS
from robench.text import slugs

OURS = "robench's own"  # opens the docstring of such a method
NEEDS = {
    "needs_ratings": "Ratings of more than one value, and not only interactions.",
    "needs_order": "The order of each user's ratings, or their times.",
    "needs_labels": "Labels: some users who are known to be fake.",
    "needs_gradients": "A recommender that is trained by gradient descent.",
}
COLUMNS = {kind.title(): [kind] for kind in KINDS} | {
    SYSTEM: ["recommender", "defense"],
    CHEAPEST: ["attack"],
    "Under": ["attack"],
}


@dataclass(frozen=True, order=True)
class Described:
    kind: str
    name: str

    @property
    def slug(self) -> str:
        return slugs([f"{self.kind} {self.name}"])[0]

    @cached_property
    def model(self) -> Any:
        """Its class, or None if it is not installed here."""
        with suppress(InputError):
            return registry.method_class(self.kind, self.name)

    @property
    def summary(self) -> str:
        return registry.find(self.kind, self.name).entry.summary if self.model else ""

    @property
    def is_ours(self) -> bool:
        return bool(self.model) and registry.is_built_in(self.model) and (self.model.__doc__ or "").startswith(OURS)

    @property
    def tags(self) -> list[str]:
        return ["ours"] * self.is_ours + ["needs labels"] * getattr(self.model, "needs_labels", False)

    def blocks(self) -> Iterator[Block]:
        if not self.model:
            yield Paragraph(
                f"This {self.kind} is not installed where the page was made, so only its results are known."
            )
            return
        whose = "It was made for robench, so read its results with that in mind." * self.is_ours
        yield Paragraph(f"{self.summary}. {whose}".strip())
        yield from _docstring(self.model)
        needs = [text for flag, text in NEEDS.items() if getattr(self.model, flag, False)]
        yield Paragraph("It needs:" if needs else "It needs nothing but the log.")
        if needs:
            yield Bullets(needs)
        if rows := self._parameters():
            yield Table(f"Parameters of {self.name}", rows, commands=[f"robench describe {self.name}"])

    def _parameters(self) -> list[Row]:
        from robench.suites.schema import parameters_of  # it imports torch

        return [dict(zip(("Parameter", "Default", "Meaning"), row, strict=True)) for row in parameters_of(self.model)]


def _docstring(model: type) -> Iterator[Block]:
    for paragraph in filter(None, inspect.cleandoc(model.__doc__ or "").split("\n\n")):
        opening, *items = (" ".join(part.split()) for part in re.split(r"^- ", paragraph, flags=re.M))
        if opening:
            yield Paragraph(opening)
        if items:
            yield Bullets(items)


def methods_on(boards: Iterable[Board]) -> dict[tuple[str, str], Described]:
    """By kind and the name that their tables use."""
    return {
        (kind, shown): Described(kind, entry.parameters.get("name", entry.label))
        for board in boards
        for kind, entries in board.methods.items()
        for shown, entry in entries.items()
    }


def linked(
    blocks: Iterable[Block], methods: Mapping[tuple[str, str], Described], target: Callable[[Described], str]
) -> list[Block]:
    """With the names of these methods as links, in every table."""

    def link(kind: str, text: str, tagged: bool) -> Link:
        method = methods.get((kind, text)) or methods.get((kind, text.partition(" on ")[0]))
        return Link(text, target(method), method.tags if tagged else ()) if method else Link(text)

    def cell_of(column: str, content: TableCell | str) -> TableCell | str:
        cell = content if isinstance(content, TableCell) else TableCell(content)
        if column not in COLUMNS or cell.links:
            return content
        parts = zip(COLUMNS[column], cell.text.split(" + ", len(COLUMNS[column]) - 1), strict=False)
        return replace(cell, links=[link(*part, tagged=column not in (CHEAPEST, "Under")) for part in parts])

    def change(table: Table) -> Table:
        return replace(table, rows=[{column: cell_of(column, row[column]) for column in row} for row in table.rows])

    return with_tables(blocks, change)
