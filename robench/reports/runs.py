"""The three files that a run leaves in its folder."""

from hashlib import sha256
from pathlib import Path

from robench.files import write_atomically
from robench.reports.formats import render, render_document
from robench.reports.pages import leaderboard
from robench.results import Results

FILES = ("results.csv", "leaderboard.md", "index.html")
STAMP = b"<!-- digest "


def write_run(results: Results, folder: Path) -> None:
    """Drawing is slow, so the page ends in a digest that shows when all three files are already as they should be."""
    paths = [folder / name for name in FILES]
    *tables, page = (path.read_bytes() if path.is_file() else b"" for path in paths)
    if page == _stamped(page.rpartition(STAMP)[0], tables, results):
        return
    document = leaderboard([results])
    tables = [render([results], "csv").encode(), render_document(document, "md").encode()]
    for path, content in zip(paths, tables, strict=False):
        write_atomically(path, content)
    write_atomically(paths[-1], _stamped(render_document(document, "html").encode(), tables, results))


def _stamped(page: bytes, tables: list[bytes], results: Results) -> bytes:
    package = Path(__file__).parent
    code = sorted([*package.glob("*.py"), *package.glob("assets/*"), package.with_name("results.py")])
    digest = sha256(results.model_dump_json().encode())
    for content in page, *tables, *map(Path.read_bytes, code):
        digest.update(sha256(content).digest())
    return page + STAMP + f"{digest.hexdigest()} -->\n".encode()
