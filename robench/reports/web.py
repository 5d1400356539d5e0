"""A document as one web page that needs nothing else."""

from base64 import b64encode
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from robench.reports.document import Block, Document, Figure, Heading, is_numeric
from robench.text import printable, slugs

ASSETS = Path(__file__).with_name("assets")


def to_html(document: Document) -> str:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"by_kind": _by_kind, "svg": _svg, "numeric": is_numeric}
    headings = [block for block in document.blocks if isinstance(block, Heading)]
    script = (ASSETS / "tables.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        document=document,
        headings=headings,
        anchors=dict(zip(map(id, headings), slugs([heading.text for heading in headings]), strict=True)),
        id=id,
        style=Markup((ASSETS / "style.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _harmless(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _by_kind(blocks: list[Block]) -> list[tuple[str, list[Block]]]:
    """Runs of blocks of one kind, so that neighbouring figures can share a row."""
    runs = groupby(blocks, lambda block: "Figure" if isinstance(block, Figure) else type(block).__name__)
    return [(kind, list(run)) for kind, run in runs]


def _svg(figure: Figure) -> Markup:
    from robench.reports.drawing import inline_svg  # matplotlib is slow to import

    return Markup(inline_svg(figure))
