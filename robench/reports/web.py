"""A document as a web page that asks no server for anything."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from robench.reports.document import Block, Document, Figure, Heading, Table, is_numeric, unfolded
from robench.reports.latex import to_latex
from robench.reports.spreadsheet import table_to_csv
from robench.reports.terms import meaning
from robench.text import printable, slugs

ASSETS = Path(__file__).with_name("assets")
STYLE, SCRIPT = "style.css", "tables.js"


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def to_html(document: Document) -> str:
    """The pages of a site share a style sheet and a script. Any other page holds its own."""
    named = [block for block in unfolded(document.blocks) if isinstance(block, Heading | Table)]
    names = slugs(
        [(each.anchor or each.text) if isinstance(each, Heading) else each.name or each.caption for each in named]
    )
    return _template().render(
        document=document,
        headings=[block for block in document.blocks if isinstance(block, Heading)],
        anchors=dict(zip(map(id, named), names, strict=True)),
        id=id,
        style=Markup(asset(STYLE)),
        script=Markup(asset(SCRIPT)),
        script_digest=b64encode(sha256(asset(SCRIPT).encode()).digest()).decode(),
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"by_kind": _by_kind, "svg": _svg, "numeric": is_numeric, "meaning": meaning}
    environment.filters |= {"csv": _csv, "latex": _latex}
    return environment.get_template("page.html")


def _harmless(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _by_kind(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    """Runs of blocks of one kind, so that neighbouring figures can share a row."""
    runs = groupby(blocks, lambda block: "Figure" if isinstance(block, Figure) else type(block).__name__)
    return [(kind, list(run)) for kind, run in runs]


def _svg(figure: Figure) -> Markup:
    from robench.reports.drawing import inline_svg  # matplotlib is slow to import

    return Markup(inline_svg(figure))


def _csv(table: Table) -> str:
    return _download("text/csv", table_to_csv(table))


def _latex(table: Table) -> str:
    return _download("text/x-tex", to_latex(Document(table.caption, [table])))


def _download(media_type: str, content: str) -> str:
    return f"data:{media_type};charset=utf-8," + quote(content, safe=" ,:;@=+$(){}[]\\/*")
